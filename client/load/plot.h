/* Plots as inline SVG. The page's style sheet gives their classes colours. */
#ifndef CZ_LOAD_PLOT_H
#define CZ_LOAD_PLOT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct cz_plot_axis {
    const char *title;
    double least, most;
    bool logarithmic;
    bool bare; /* the caller labels it */
} cz_plot_axis;

typedef struct cz_plot {
    FILE *stream;
    cz_plot_axis x, y;
    double height;
} cz_plot;

/* Widens the axes to round numbers, and draws them. */
void cz_plot_begin(cz_plot *plot, const char *description);
void cz_plot_end(const cz_plot *plot);

/* A grid line across the plot, with its label beside the axis. */
void cz_plot_mark_x(const cz_plot *plot, double x, const char *label);
void cz_plot_label_y(const cz_plot *plot, double y, const char *label);

/* A dashed level with its name. */
void cz_plot_level(const cz_plot *plot, double y, const char *label);

/* A line or, with the class "band", the area that it goes round. */
void cz_plot_line_begin(const cz_plot *plot, const char *style);
void cz_plot_line_to(const cz_plot *plot, double x, double y);
void cz_plot_line_end(const cz_plot *plot);

void cz_plot_dot(const cz_plot *plot, const char *style, double x, double y, const char *tip);
void cz_plot_bar(const cz_plot *plot, const char *style, const double *corner, const double *opposite,
                 const char *tip);

/* Writes text so that it stays text in HTML. */
void cz_html_text(FILE *stream, const char *text, size_t size);

#endif
