#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/load/facts.h"
#include "client/load/plot.h"
#include "client/load/report.h"

enum {
    PLOT_HEIGHT = 300,
    MOST_COLUMNS = 600, /* of latency over time; a longer run has several ticks in each */
    HISTOGRAM_BARS = 60,
    PERCENTILE_POINTS = 200,
    COLOURS = 9
};

/* An axis of latency is logarithmic if the greatest is this many times the least. */
#define WIDE_RANGE 20

/* The colours are Okabe and Ito's, which stay apart for the colour-blind. */
static const char style_sheet[] =
    ":root{color-scheme:light dark;--ink:#1c2128;--soft:#59636e;--rule:#dde1e6;--paper:#fff}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6edf3;--soft:#9aa4af;--rule:#333a43;--paper:#14181d}}"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:860px;"
    "margin:2em auto;padding:0 1em}"
    "h1{font-size:1.6em;overflow-wrap:anywhere}h2{font-size:1.15em;margin:2em 0 "
    ".2em}p{color:var(--soft);margin:.2em 0}"
    "table{border-collapse:collapse;margin:1em 3em 1em 0;display:inline-table;vertical-align:top;"
    "font-variant-numeric:tabular-nums}"
    "caption{text-align:left;color:var(--soft);white-space:nowrap}"
    "td,th{padding:.15em 1.2em .15em 0;text-align:left;vertical-align:top;white-space:pre-wrap}"
    "th{font-weight:600;white-space:nowrap}.r{text-align:right}.heads th{border-bottom:1px solid var(--rule)}"
    ".tiles{display:flex;flex-wrap:wrap;gap:.7em}"
    ".tiles div{flex:1;border:1px solid var(--rule);border-radius:6px;padding:.5em .9em;color:var(--soft);"
    "white-space:nowrap}.tiles b{display:block;font-size:1.6em;color:var(--ink)}.tiles .bad b{color:#d55e00}"
    "svg{width:100%}text{font-size:12px;fill:var(--soft)}.middle{text-anchor:middle}.end{text-anchor:end}"
    ".note{fill:var(--ink);stroke:var(--paper);stroke-width:3;paint-order:stroke}"
    ".grid{stroke:var(--rule)}.level{stroke:var(--ink);stroke-dasharray:5 4}"
    "polyline{fill:none;stroke:var(--c);stroke-width:1.6;stroke-linejoin:round}"
    ".band{fill:var(--c);stroke:none;opacity:.3}rect,circle{fill:var(--c)}"
    "circle.missed{fill:var(--paper);stroke:var(--c);stroke-width:2}"
    "i{display:inline-block;width:.8em;height:.8em;background:var(--c);margin-right:.35em}"
    "p span{margin-right:1.2em;white-space:nowrap}"
    ".c0{--c:#0072b2}.c1{--c:#e69f00}.c2{--c:#009e73}.c3{--c:#d55e00}.c4{--c:#56b4e9}.c5{--c:#cc79a7}"
    ".c6{--c:#f0e442}.c7{--c:#7a5195}.c8{--c:#8c6d31}.idle{--c:#b9c0c8}";

typedef struct table {
    FILE *stream;
    const char *alignment;
    bool has_heads;
    size_t rows;
} table;

static void begin_table(void *context, const char *title, const char *alignment)
{
    table *self = context;
    *self = (table){self->stream, alignment, title != NULL, 0};
    fputs("<table>", self->stream);
    if (title) {
        fprintf(self->stream, "<caption>%s</caption>", title);
    }
}

static void write_row(void *context, const char *cells)
{
    table *self = context;
    bool heads = self->has_heads && self->rows++ == 0;
    fputs(heads ? "<tr class=\"heads\">" : "<tr>", self->stream);
    for (size_t column = 0; self->alignment[column]; column++) {
        const char *element = heads || (!self->has_heads && column == 0) ? "th" : "td";
        size_t size = self->alignment[column + 1] ? strcspn(cells, "\t") : strlen(cells);
        fprintf(self->stream, "<%s%s>", element, self->alignment[column] == 'r' ? " class=\"r\"" : "");
        cz_html_text(self->stream, cells, size);
        fprintf(self->stream, "</%s>", element);
        cells += size + (cells[size] != '\0');
    }
    fputs("</tr>\n", self->stream);
}

static void end_table(void *context)
{
    fputs("</table>\n", ((table *)context)->stream);
}

static void write_tiles(const cz_load_result *result, FILE *stream)
{
    const struct {
        const char *label;
        double value;
        bool is_fault;
    } tiles[] = {
        {"ticks a second", cz_load_ticks_per_second(result), false},
        {"ms, median", cz_load_percentile(result, 50), false},
        {"ms, p99", cz_load_percentile(result, 99), false},
        {"ms, greatest", cz_load_percentile(result, 100), false},
        {"errors", (double)result->errors.count, true},
        {"mismatches", result->plan.verify ? (double)result->verdict.mismatches.count : NAN, true},
    };
    fputs("<div class=\"tiles\">", stream);
    for (size_t i = 0; i < CZ_COUNT_OF(tiles); i++) {
        if (tiles[i].is_fault && tiles[i].value > 0) {
            fprintf(stream, "<div class=\"bad\"><b>%.0f</b>%s</div>", tiles[i].value, tiles[i].label);
        } else {
            fprintf(stream, "<div><b>%s</b>%s</div>", cz_load_figure(tiles[i].value).text, tiles[i].label);
        }
    }
    fputs("</div>\n", stream);
}

static cz_plot_axis latency_axis(double least, double most)
{
    return (cz_plot_axis){"latency, ms", least, most, .logarithmic = most > WIDE_RANGE * least};
}

/* A goal far above every latency would only flatten the plot. */
static double shown_goal(const cz_load_result *result)
{
    double goal = result->plan.goal.milliseconds;
    return goal <= 2 * cz_load_percentile(result, 100) ? goal : 0;
}

static cz_plot_axis latency_axis_of(const cz_load_result *result)
{
    double goal = shown_goal(result);
    return latency_axis(fmin(cz_load_percentile(result, 0), goal > 0 ? goal : INFINITY),
                        fmax(cz_load_percentile(result, 100), goal));
}

static void draw_goal(const cz_plot *plot, double goal)
{
    if (goal > 0) {
        cz_plot_level(plot, goal, "goal");
    }
}

static cz_load_moment column_of(const cz_load_result *result, uint64_t column, uint64_t columns)
{
    uint64_t first = column * result->ticks / columns;
    uint64_t end = (column + 1) * result->ticks / columns;
    cz_load_moment all = {result->moments[end - 1].seconds, {INFINITY, 0, 0}};
    for (const cz_load_moment *at = result->moments + first; at < result->moments + end; at++) {
        all.latency.least = fmin(all.latency.least, at->latency.least);
        all.latency.mean += at->latency.mean / (double)(end - first);
        all.latency.greatest = fmax(all.latency.greatest, at->latency.greatest);
    }
    return all;
}

static void plot_over_time(const cz_load_result *result, FILE *stream)
{
    fputs("<h2>Latency over time</h2><p>From when a step was due until its report arrived. The line is the "
          "mean "
          "over the clients, and the band runs from the least to the greatest.</p>\n",
          stream);
    cz_plot plot = {stream, {"seconds", .most = result->seconds}, latency_axis_of(result), PLOT_HEIGHT};
    cz_plot_begin(&plot, "Latency over time");
    uint64_t columns = CZ_MIN(result->ticks, (uint64_t)MOST_COLUMNS);
    cz_plot_line_begin(&plot, "band c0");
    for (uint64_t i = 0; i < 2 * columns; i++) {
        cz_load_moment at = column_of(result, i < columns ? i : 2 * columns - 1 - i, columns);
        cz_plot_line_to(&plot, at.seconds, i < columns ? at.latency.greatest : at.latency.least);
    }
    cz_plot_line_end(&plot);
    cz_plot_line_begin(&plot, "c0");
    for (uint64_t i = 0; i < columns; i++) {
        cz_load_moment at = column_of(result, i, columns);
        cz_plot_line_to(&plot, at.seconds, at.latency.mean);
    }
    cz_plot_line_end(&plot);
    if (columns == 1) {
        cz_plot_dot(&plot, "c0", result->moments->seconds, result->moments->latency.mean, "the only tick");
    }
    draw_goal(&plot, shown_goal(result));
    cz_plot_end(&plot);
}

static void plot_histogram(const cz_load_result *result, FILE *stream)
{
    cz_plot_axis axis = latency_axis(cz_load_percentile(result, 0), cz_load_percentile(result, 100));
    double edges[HISTOGRAM_BARS + 1];
    double shares[HISTOGRAM_BARS] = {0};
    double tallest = 0;
    for (size_t i = 0; i <= HISTOGRAM_BARS; i++) {
        double part = (double)i / HISTOGRAM_BARS;
        edges[i] = axis.logarithmic ? axis.least * pow(axis.most / axis.least, part) : part * axis.most;
    }
    for (size_t i = 0, bar = 0; i < result->latency_count; i++) {
        while (bar + 1 < HISTOGRAM_BARS && result->latencies[i] > edges[bar + 1]) {
            bar++;
        }
        shares[bar] += 100 / (double)result->latency_count;
        tallest = fmax(tallest, shares[bar]);
    }
    cz_plot plot = {stream, axis, {"% of steps", .most = tallest}, PLOT_HEIGHT * 0.8};
    cz_plot_begin(&plot, "Histogram of latency");
    for (size_t i = 0; i < HISTOGRAM_BARS; i++) {
        char tip[96];
        snprintf(tip, sizeof tip, "%.3g to %.3g ms: %.3g%%", edges[i], edges[i + 1], shares[i]);
        if (shares[i] > 0) {
            cz_plot_bar(&plot, "c0", (double[]){edges[i], 0}, (double[]){edges[i + 1], shares[i]}, tip);
        }
    }
    cz_plot_end(&plot);
}

/* Along the axis is one over the share of the steps that were slower, which spreads out the tail. */
static void plot_percentiles(const cz_load_result *result, FILE *stream)
{
    double rarest = fmax((double)result->latency_count, 10);
    cz_plot plot = {stream,
                    {"percentile", 1, rarest, .logarithmic = true, .bare = true},
                    latency_axis_of(result),
                    PLOT_HEIGHT * 0.8};
    cz_plot_begin(&plot, "Latency by percentile");
    for (uint64_t odds = 1; (double)odds <= rarest; odds = odds == 1 ? 2 : odds == 2 ? 10 : 10 * odds) {
        char label[32];
        snprintf(label, sizeof label, "%.10g", 100 - 100 / (double)odds);
        cz_plot_mark_x(&plot, (double)odds, label);
    }
    cz_plot_line_begin(&plot, "c0");
    for (int i = 0; i <= PERCENTILE_POINTS; i++) {
        double odds = pow(rarest, (double)i / PERCENTILE_POINTS);
        cz_plot_line_to(&plot, odds,
                        cz_load_percentile(result, i < PERCENTILE_POINTS ? 100 - 100 / odds : 100));
    }
    cz_plot_line_end(&plot);
    draw_goal(&plot, shown_goal(result));
    cz_plot_end(&plot);
}

static cz_text_phrase colour_of(const cz_load_result *result, size_t phase)
{
    cz_text_phrase colour = {"idle"};
    if (strcmp(result->phase_names[phase], "waiting") != 0) {
        snprintf(colour.text, sizeof colour.text, "c%zu", phase % COLOURS);
    }
    return colour;
}

static void plot_phases(const cz_load_result *result, FILE *stream)
{
    fputs("<h2>Phases by worker</h2><p>", stream);
    for (size_t phase = 0; phase < result->phase_count; phase++) {
        if (cz_load_phase_range(result, phase).greatest > 0) {
            fprintf(stream, "<span><i class=\"%s\"></i>", colour_of(result, phase).text);
            cz_html_text(stream, result->phase_names[phase], strlen(result->phase_names[phase]));
            fputs("</span> ", stream);
        }
    }
    fputs("</p>\n", stream);
    double longest = 0;
    for (size_t i = 0; i < result->worker_count; i++) {
        double total = 0;
        for (size_t phase = 0; phase < result->phase_count; phase++) {
            total += result->workers[i].phases[phase];
        }
        longest = fmax(longest, total);
    }
    double count = (double)result->worker_count;
    cz_plot plot = {stream,
                    {"ms a tick", .most = longest},
                    {"worker", 0, count, .bare = true},
                    70 + count * (count > 12 ? 14 : 32)};
    cz_plot_begin(&plot, "Phases by worker");
    for (size_t i = 0; i < result->worker_count; i++) {
        char text[160];
        double middle = count - (double)i - 0.5;
        double start = 0;
        snprintf(text, sizeof text, "%" PRIu32, result->workers[i].id);
        cz_plot_label_y(&plot, middle, text);
        for (size_t phase = 0; phase < result->phase_count; phase++) {
            double time = result->workers[i].phases[phase];
            snprintf(text, sizeof text, "%s: %.3g ms", result->phase_names[phase], time);
            cz_plot_bar(&plot, colour_of(result, phase).text, (double[]){start, middle - 0.36},
                        (double[]){start + time, middle + 0.36}, text);
            start += time;
        }
    }
    cz_plot_end(&plot);
}

static void draw_curve(const cz_plot *plot, const cz_load_search *search, const char *style, bool medians)
{
    cz_plot_line_begin(plot, style);
    for (const cz_load_point *last = NULL;;) {
        const cz_load_point *next = NULL;
        for (const cz_load_point *at = search->points; at < search->points + search->count; at++) {
            if (!isnan(at->latency) && (!last || at->load > last->load) && (!next || at->load < next->load)) {
                next = at;
            }
        }
        if (!next) {
            break;
        }
        cz_plot_line_to(plot, next->load, medians ? next->median : next->latency);
        last = next;
    }
    cz_plot_line_end(plot);
}

static void plot_search(const cz_load_result *result, const cz_load_search *search, FILE *stream)
{
    const cz_load_goal *goal = &result->plan.goal;
    fprintf(
        stream,
        "<h2>The search</h2><p><span><i class=\"c0\"></i>p%g</span> <span><i class=\"c4\"></i>median</span> "
        "A filled dot held the goal. A ring missed it, or fell behind its rate.</p>\n",
        goal->percentile);
    cz_plot_axis loads = {search->knob == CZ_LOAD_RATE ? "ticks a second" : cz_load_knob_names[search->knob],
                          INFINITY, 0, .logarithmic = true};
    double least = goal->milliseconds;
    double most = goal->milliseconds;
    for (const cz_load_point *at = search->points; at < search->points + search->count; at++) {
        loads.least = fmin(loads.least, at->load);
        loads.most = fmax(loads.most, at->load);
        least = fmin(least, fmin(at->median, at->latency));
        most = fmax(most, fmax(at->median, at->latency));
    }
    cz_plot plot = {stream, loads, latency_axis(least, most), PLOT_HEIGHT};
    cz_plot_begin(&plot, "Latency by load");
    draw_curve(&plot, search, "c4", true);
    draw_curve(&plot, search, "c0", false);
    for (const cz_load_point *at = search->points; at < search->points + search->count; at++) {
        char tip[256];
        snprintf(tip, sizeof tip, "%s: %.3g ms, %s", cz_load_amount(search->knob, at->load).text, at->latency,
                 cz_load_outcome(at));
        if (!isnan(at->latency)) {
            cz_plot_dot(&plot, at->held ? "c0" : "missed c3", at->load, at->latency, tip);
        }
    }
    draw_goal(&plot, goal->milliseconds);
    cz_plot_end(&plot);
}

void cz_load_write_page(const cz_load_result *result, const cz_load_search *search, FILE *stream)
{
    const char *name = result->plan.scenario.name;
    table state = {.stream = stream};
    const cz_load_reader tables = {&state, begin_table, write_row, end_table};
    fputs(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"><title>Collizone load test: ",
        stream);
    cz_html_text(stream, name, strlen(name));
    fprintf(stream, "</title>\n<style>%s</style></head>\n<body><h1>Collizone load test: ", style_sheet);
    cz_html_text(stream, name, strlen(name));
    fputs("</h1>\n", stream);
    write_tiles(result, stream);
    cz_load_tell_summary(result, search, &tables);
    if (search && search->count > 0) {
        plot_search(result, search, stream);
        cz_load_tell_trials(result, search, &tables);
    }
    if (result->ticks > 0) {
        plot_over_time(result, stream);
        fputs("<h2>Distribution</h2><p>Every timed step of every client.</p>\n", stream);
        plot_histogram(result, stream);
        plot_percentiles(result, stream);
    }
    if (result->worker_count > 0) {
        plot_phases(result, stream);
        cz_load_tell_workers(result, &tables);
    }
    fputs("</body></html>\n", stream);
}
