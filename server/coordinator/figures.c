#include "server/coordinator/figures.h"

void cz_figures_time_tick(const cz_context *context, cz_world_figures *figures)
{
    static const double bounds[] = CZ_TICK_BOUNDS;
    double seconds = context->now - figures->tick_start;
    size_t bucket = 0;
    while (bucket < CZ_COUNT_OF(bounds) && seconds > bounds[bucket]) {
        bucket++;
    }
    figures->tick_counts[bucket]++;
    figures->tick_seconds += seconds;
}

void cz_figures_take_findings(cz_context *context, cz_world_state *world)
{
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        cz_post *post = &world->crew.posts[rank];
        if (!post->findings) {
            continue;
        }
        const cz_pb_findings *findings = post->findings->note->findings;
        post->zones = findings->zones;
        post->pairs = findings->pairs;
        cz_worker_record *worker = cz_context_worker(context, cz_world_placement(world)->workers[rank]);
        worker->steps++;
        worker->spent.work += findings->usage->work;
        worker->spent.messages += findings->usage->messages;
        worker->spent.bytes += findings->usage->bytes;
        for (size_t i = 0; i < CZ_ACTIVITY_COUNT; i++) {
            worker->spent.seconds[i] += findings->usage->phase_seconds[i];
        }
    }
}
