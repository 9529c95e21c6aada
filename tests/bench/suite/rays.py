"""Batches of rays beside Bullet. One program holds both engines, and checks that they agree."""

from .outcome import Outcome, Table
from .programs import Setup, run_json

TIMES = ("collizone_ns", "bullet_ns", "front_to_back_ns")


def rays(setup: Setup) -> Outcome:
    if "Bullet" not in setup.engines("rays", ("Bullet",)):
        return Outcome(notes=["Skipped, since it runs only beside Bullet."])
    scenes = run_json(setup.program("rays_bullet"))
    rows = []
    for scene in scenes:
        ours, *theirs = times = [scene[name] for name in TIMES]
        shown = [*(f"{time:,.0f}" for time in times), f"{min(theirs) / ours:.1f}"]
        rows.append([scene["name"], f"{scene['hit']:.0%}", *shown, f"{scene['agree']:.2%}"])
    header = ["Bodies and rays", "Hit", "Collizone", "Bullet", "Bullet, front to back", "Ratio", "Agree"]
    return Outcome(tables=[Table("Nanoseconds a ray:", header, rows)], runs={"scenes": scenes})
