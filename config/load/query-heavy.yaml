# collizone load --local 2 --scenario config/load/query-heavy.yaml
# Few bodies move, and every client searches the world before every tick.
name: query-heavy
clients: 8
bodies: 5000
moving: 0.2
searches: {rays: 200, overlaps: 40, nearest: 20, reach: 10}
