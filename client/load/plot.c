#include "client/load/plot.h"

#include <math.h>
#include <string.h>

#include "client/load/facts.h"

enum {
    WIDTH = 860,
    LEFT = 72,
    RIGHT = 28,
    TOP = 14,
    BOTTOM = 46,
    MOST_MARKS = 8
};

void cz_html_text(FILE *stream, const char *text, size_t size)
{
    for (const char *at = text; at < text + size; at++) {
        if (strchr("<>&\"'", *at)) {
            fprintf(stream, "&#%d;", *at);
        } else {
            fputc(*at, stream);
        }
    }
}

static double share_of(const cz_plot_axis *axis, double value)
{
    value = fmin(fmax(value, axis->least), axis->most);
    return axis->logarithmic ? log(value / axis->least) / log(axis->most / axis->least)
                             : (value - axis->least) / (axis->most - axis->least);
}

static double across(const cz_plot *plot, double x)
{
    return LEFT + share_of(&plot->x, x) * (WIDTH - LEFT - RIGHT);
}

static double down(const cz_plot *plot, double y)
{
    return plot->height - BOTTOM - share_of(&plot->y, y) * (plot->height - TOP - BOTTOM);
}

/* The series 1, 2, 5, 10, 20 and so on, in both directions from 1 at rank 0. */
static double round_number(int rank)
{
    static const double digits[] = {1, 2, 5};
    int decade = (int)floor(rank / 3.0);
    return digits[rank - 3 * decade] * pow(10, decade);
}

static int rank_at_least(double value)
{
    int rank = 3 * (int)floor(log10(value));
    while (round_number(rank) < value) {
        rank++;
    }
    return rank;
}

static void write_text(const cz_plot *plot, const char *style, double x, double y, const char *text)
{
    fprintf(plot->stream, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", style, x, y);
    cz_html_text(plot->stream, text, strlen(text));
    fputs("</text>\n", plot->stream);
}

void cz_plot_mark_x(const cz_plot *plot, double x, const char *label)
{
    fprintf(plot->stream, "<path class=\"grid\" d=\"M%.1f %dV%.1f\"/>", across(plot, x), TOP,
            plot->height - BOTTOM);
    write_text(plot, "middle", across(plot, x), plot->height - BOTTOM + 17, label);
}

void cz_plot_label_y(const cz_plot *plot, double y, const char *label)
{
    write_text(plot, "end", LEFT - 8, down(plot, y) + 4, label);
}

static void mark(const cz_plot *plot, const cz_plot_axis *axis, double value)
{
    cz_text_phrase label = cz_load_figure(value);
    if (value < 1000) {
        snprintf(label.text, sizeof label.text, "%g", value);
    }
    if (axis == &plot->x) {
        cz_plot_mark_x(plot, value, label.text);
    } else {
        fprintf(plot->stream, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>", LEFT, down(plot, value),
                WIDTH - RIGHT);
        cz_plot_label_y(plot, value, label.text);
    }
}

static void draw_axis(const cz_plot *plot, cz_plot_axis *axis)
{
    const double smallest = 1e-6; /* keeps an axis of zeros from having no length */
    if (axis->bare) {
        return;
    }
    if (axis->logarithmic) {
        int first = rank_at_least(fmax(axis->least, smallest)) - 1;
        int last = rank_at_least(fmax(axis->most, smallest));
        axis->least = round_number(first);
        axis->most = round_number(last);
        for (int rank = first; rank <= last; rank++) {
            if (last - first <= MOST_MARKS + 2 || rank % 3 == 0) {
                mark(plot, axis, round_number(rank));
            }
        }
        return;
    }
    double step = round_number(rank_at_least(fmax(axis->most, smallest) / MOST_MARKS));
    int count = (int)ceil(fmax(axis->most, smallest) / step);
    axis->least = 0;
    axis->most = count * step;
    for (int i = 0; i <= count; i++) {
        mark(plot, axis, i * step);
    }
}

void cz_plot_begin(cz_plot *plot, const char *description)
{
    fprintf(plot->stream, "<svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s\">\n", WIDTH,
            plot->height, description);
    draw_axis(plot, &plot->x);
    draw_axis(plot, &plot->y);
    write_text(plot, "middle", (LEFT + WIDTH - RIGHT) / 2.0, plot->height - 6, plot->x.title);
    fputs("<g transform=\"rotate(-90)\">", plot->stream);
    write_text(plot, "middle", -(TOP + plot->height - BOTTOM) / 2, 14, plot->y.title);
    fputs("</g>\n", plot->stream);
}

void cz_plot_end(const cz_plot *plot)
{
    fputs("</svg>\n", plot->stream);
}

void cz_plot_level(const cz_plot *plot, double y, const char *label)
{
    fprintf(plot->stream, "<path class=\"level\" d=\"M%d %.1fH%d\"/>", LEFT, down(plot, y), WIDTH - RIGHT);
    write_text(plot, "note", LEFT + 6, fmax(down(plot, y) - 5, 10), label);
}

void cz_plot_line_begin(const cz_plot *plot, const char *style)
{
    fprintf(plot->stream, "<polyline class=\"%s\" points=\"", style);
}

void cz_plot_line_to(const cz_plot *plot, double x, double y)
{
    fprintf(plot->stream, "%.1f,%.1f ", across(plot, x), down(plot, y));
}

void cz_plot_line_end(const cz_plot *plot)
{
    fputs("\"/>\n", plot->stream);
}

static void end_with_tip(const cz_plot *plot, const char *element, const char *tip)
{
    fputs("><title>", plot->stream);
    cz_html_text(plot->stream, tip, strlen(tip));
    fprintf(plot->stream, "</title></%s>\n", element);
}

void cz_plot_dot(const cz_plot *plot, const char *style, double x, double y, const char *tip)
{
    fprintf(plot->stream, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\"", style, across(plot, x),
            down(plot, y));
    end_with_tip(plot, "circle", tip);
}

void cz_plot_bar(const cz_plot *plot, const char *style, const double *corner, const double *opposite,
                 const char *tip)
{
    double left = across(plot, corner[0]);
    double top = down(plot, opposite[1]);
    fprintf(plot->stream, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"", style,
            left, top, across(plot, opposite[0]) - left, down(plot, corner[1]) - top);
    end_with_tip(plot, "rect", tip);
}
