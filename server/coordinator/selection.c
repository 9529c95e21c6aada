#include "server/coordinator/selection.h"

#include <string.h>

#include "proto/contacts.h"
#include "proto/table.h"
#include "server/base/sort.h"

/* One report, while it is narrowed. */
typedef struct view {
    cz_selection *selection;
    cz_message *reply;
    cz_pb_report *report;
    bool afresh;
    cz_id_map crossed;     /* bodies that entered or left the selection on this tick */
    CZ_ARRAY(cz_row) rows; /* chosen from the table in hand */
    cz_words gone;
} view;

static bool has(const cz_id_map *set, cz_id id)
{
    return cz_id_map_get(set, id) != CZ_NONE;
}

bool cz_selection_init(cz_selection *selection, const cz_pb_subscription *subscription)
{
    *selection = (cz_selection){.poses = subscription->poses,
                                .without_contacts = !subscription->contacts,
                                .only_changes = subscription->only_changes,
                                .has_region = subscription->n_region > 0,
                                .layers = subscription->layers};
    if (selection->has_region) {
        memcpy(selection->region, subscription->region, sizeof selection->region);
    }
    if (!cz_id_map_reserve(&selection->listed, subscription->n_bodies)) {
        return false;
    }
    for (size_t i = 0; i < subscription->n_bodies; i++) {
        cz_id_map_put(&selection->listed, subscription->bodies[i], 0);
    }
    return true;
}

static bool takes_all(const cz_selection *selection)
{
    return !selection->listed.count && !selection->layers && !selection->has_region;
}

static bool gets_only_changes(const cz_selection *selection, bool afresh, const cz_pb_report *report)
{
    return selection->only_changes && !afresh && !report->rewound;
}

bool cz_selection_needs_all_rows(const cz_selection *selection, bool afresh, const cz_pb_report *report)
{
    return !selection->without_contacts &&
           (!gets_only_changes(selection, afresh, report) ||
            (cz_selection_follows_bodies(selection) && !takes_all(selection)));
}

static bool passes(const cz_selection *selection, const cz_pb_bodies *bodies, size_t row)
{
    const double *position = bodies->positions + 3 * row;
    for (size_t axis = 0; selection->has_region && axis < 3; axis++) {
        if (position[axis] < selection->region[axis] || position[axis] > selection->region[3 + axis]) {
            return false;
        }
    }
    return (!selection->layers || selection->layers & bodies->layers[row]) &&
           (!selection->listed.count || has(&selection->listed, bodies->ids[row]));
}

static bool set_selected(view *work, cz_id id, bool selected)
{
    cz_id_map *set = &work->selection->selected;
    if (selected == has(set, id)) {
        return true;
    }
    if (!work->afresh && !cz_id_map_put(&work->crossed, id, 0)) {
        return false;
    }
    if (selected) {
        return cz_id_map_put(set, id, 0);
    }
    cz_id_map_remove(set, id);
    return cz_array_push(&work->gone, id);
}

static bool follow(view *work, const cz_pb_changes *changes)
{
    if (work->afresh) {
        cz_id_map_free(&work->selection->selected);
    }
    bool followed = true;
    for (uint32_t row = 0; followed && row < changes->bodies->n_ids; row++) {
        bool selected = passes(work->selection, changes->bodies, row);
        followed = set_selected(work, changes->bodies->ids[row], selected) &&
                   (!selected || cz_array_push(&work->rows, (cz_row){0, row}));
    }
    for (size_t i = 0; followed && i < changes->n_gone; i++) {
        followed = set_selected(work, changes->gone[i], false);
    }
    return followed;
}

static void *gather(const view *work, const ProtobufCMessage *table)
{
    return cz_table_gather(work->reply, &table, work->rows.items, work->rows.count);
}

static bool narrow_deformations(view *work, cz_pb_changes *own)
{
    const cz_pb_deformations *all = own->deformations;
    work->rows.count = 0;
    for (uint32_t row = 0; all && row < all->n_ids; row++) {
        if (has(&work->selection->selected, all->ids[row]) && !cz_array_push(&work->rows, (cz_row){0, row})) {
            return false;
        }
    }
    own->deformations = work->rows.count ? gather(work, &all->base) : NULL;
    return own->deformations || work->rows.count == 0;
}

static bool narrow_changes(view *work)
{
    const cz_pb_changes *all = work->report->changes;
    cz_pb_changes *own = work->report->changes = cz_arena_copy(&work->reply->arena, all, 1, sizeof *all);
    if (!own || !cz_sort(work->gone.items, work->gone.count, sizeof *work->gone.items, 1) ||
        !CZ_COPY(work->reply, own, gone, work->gone.items, work->gone.count) ||
        !CZ_ROOM(work->reply, own, owners, work->rows.count)) {
        return false;
    }
    for (size_t i = 0; i < work->rows.count; i++) {
        CZ_PUT(own, owners, all->owners[work->rows.items[i].row]);
    }
    own->bodies = gather(work, &all->bodies->base);
    return own->bodies && narrow_deformations(work, own);
}

static bool is_selected(const cz_selection *selection, cz_id id)
{
    return takes_all(selection) ||
           has(cz_selection_follows_bodies(selection) ? &selection->selected : &selection->listed, id);
}

/* The row's event for this reader, or 0. A pair begins as it enters the selection, and ends as it leaves. */
static cz_event event_of(const view *work, const cz_pb_contacts *all, size_t row)
{
    cz_event event = (cz_event)all->events[row];
    bool a = is_selected(work->selection, all->a[row]);
    bool b = is_selected(work->selection, all->b[row]);
    bool was_selected = a != has(&work->crossed, all->a[row]) || b != has(&work->crossed, all->b[row]);
    bool before = was_selected && event != CZ_EVENT_BEGIN;
    bool now = (a || b) && event != CZ_EVENT_END;
    if (before == now) {
        return now && !work->report->only_changes ? CZ_EVENT_PERSIST : 0;
    }
    return now ? CZ_EVENT_BEGIN : CZ_EVENT_END;
}

static bool narrow_contacts(view *work)
{
    const cz_pb_contacts *all = work->report->contacts;
    cz_contacts_need need = {0};
    work->rows.count = 0;
    for (uint32_t row = 0; !work->selection->without_contacts && row < all->n_a; row++) {
        cz_event event = event_of(work, all, row);
        if (event && event != CZ_EVENT_END) {
            cz_contacts_count_row(&need, all, row);
        }
        if (event && !cz_array_push(&work->rows, (cz_row){0, row})) {
            return false;
        }
    }
    cz_pb_contacts *own = work->report->contacts =
        cz_contacts_create(work->reply, work->rows.count, need.points);
    if (!own || !cz_contacts_reserve(own, need) ||
        (all->n_forces && !cz_contacts_add_forces(work->reply, own, work->rows.count))) {
        return false;
    }
    for (size_t i = 0; i < work->rows.count; i++) {
        uint32_t row = work->rows.items[i].row;
        cz_event event = event_of(work, all, row);
        cz_contacts_put_pair(own, all->a[row], all->b[row], event);
        if (event == CZ_EVENT_END) {
            cz_contacts_put_nothing(own);
        } else {
            cz_contacts_put_row(own, all, row);
        }
    }
    return true;
}

/* NULL when memory has run out. */
static void *selected_rows(view *work, const ProtobufCMessage *table)
{
    work->rows.count = 0;
    for (uint32_t row = 0; row < cz_table_rows(table); row++) {
        if (is_selected(work->selection, cz_table_ids(table)[row]) &&
            !cz_array_push(&work->rows, (cz_row){0, row})) {
            return NULL;
        }
    }
    return gather(work, table);
}

static bool narrow_loads(view *work)
{
    const cz_pb_loads *all = work->report->loads;
    work->report->loads = NULL;
    return !all || work->selection->without_contacts ||
           (work->report->loads = selected_rows(work, &all->base));
}

static bool narrow_notices(view *work)
{
    cz_pb_report *report = work->report;
    return (!report->notices || (report->notices = selected_rows(work, &report->notices->base))) &&
           (!report->bumps || (report->bumps = selected_rows(work, &report->bumps->base))) &&
           (!report->toggled || (report->toggled = selected_rows(work, &report->toggled->base)));
}

static bool narrow(view *work)
{
    const cz_selection *selection = work->selection;
    if (takes_all(selection)) {
        return (!selection->without_contacts || narrow_loads(work)) &&
               (!(selection->without_contacts || work->report->only_changes) || narrow_contacts(work));
    }
    return (!cz_selection_follows_bodies(selection) || follow(work, work->report->changes)) &&
           (!selection->poses || narrow_changes(work)) && narrow_contacts(work) && narrow_loads(work) &&
           narrow_notices(work);
}

bool cz_selection_apply(cz_selection *selection, bool afresh, cz_message *reply, cz_pb_report *report)
{
    report->has_only_changes = report->only_changes = gets_only_changes(selection, afresh, report);
    view work = {.selection = selection, .reply = reply, .report = report, .afresh = afresh};
    bool narrowed = narrow(&work);
    report->changes = selection->poses ? report->changes : NULL;
    cz_id_map_free(&work.crossed);
    cz_array_free(&work.rows);
    cz_array_free(&work.gone);
    return narrowed;
}

void cz_selection_free(cz_selection *selection)
{
    cz_id_map_free(&selection->listed);
    cz_id_map_free(&selection->selected);
}
