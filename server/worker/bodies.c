#include "server/worker/bodies.h"

#include <string.h>

const cz_matter cz_default_matter = {
    .material = {.density = CZ_DEFAULT_DENSITY, .friction = CZ_DEFAULT_FRICTION}};

cz_matter *cz_body_own_matter(cz_body *body)
{
    if (!body->matter && (body->matter = cz_allocate(1, sizeof *body->matter))) {
        *body->matter = cz_default_matter;
    }
    return body->matter;
}

bool cz_body_take_matter(cz_body *body, const double *values, size_t count)
{
    if (!values || memcmp(values, (const void *)&cz_default_matter, count * sizeof *values) == 0) {
        cz_free(body->matter);
        body->matter = NULL;
        return true;
    }
    if (!cz_body_own_matter(body)) {
        return false;
    }
    *body->matter = cz_default_matter;
    memcpy(body->matter, values, count * sizeof *values);
    return true;
}

bool cz_any_has_matter(const cz_body_table *bodies, const cz_indices *slots)
{
    for (size_t i = 0; i < slots->count; i++) {
        if (bodies->records.items[slots->items[i]].matter) {
            return true;
        }
    }
    return false;
}

uint32_t cz_body_find_or_make(cz_body_table *bodies, cz_id id)
{
    uint32_t slot = cz_body_find(bodies, id);
    if (slot != CZ_NONE || id == 0) {
        return slot;
    }
    if (bodies->free_slots.count == 0) {
        slot = (uint32_t)bodies->records.count;
        /* Room for every slot in the free list means that freeing one cannot fail. */
        if (!cz_array_reserve(&bodies->records, slot + 1) || !cz_array_reserve(&bodies->proxies, slot + 1) ||
            !cz_array_reserve(&bodies->free_slots, slot + 1) || !cz_bits_cover(&bodies->touched, slot) ||
            !cz_bits_cover(&bodies->coasting, slot) || !cz_bits_cover(&bodies->lively, slot) ||
            !cz_bits_cover(&bodies->leaving, slot) || !cz_bits_cover(&bodies->posed, slot) ||
            !cz_bits_cover(&bodies->published, slot) || !cz_bits_cover(&bodies->unchanged, slot)) {
            return CZ_NONE;
        }
        bodies->records.count = bodies->proxies.count = slot + 1;
    } else {
        slot = bodies->free_slots.items[--bodies->free_slots.count];
    }
    bodies->records.items[slot] = (cz_body){.id = id, .holder = CZ_NONE};
    bodies->proxies.items[slot] = (cz_proxy){0};
    return cz_id_map_put(&bodies->slot_of_id, id, slot) ? slot : CZ_NONE;
}

void cz_body_table_settle(cz_body_table *bodies)
{
    for (size_t word = 0; word < bodies->touched.count; word++) {
        uint64_t unposed =
            bodies->touched.items[word] & ~(bodies->posed.items[word] | bodies->published.items[word]);
        for (; unposed; unposed &= unposed - 1) {
            uint32_t slot = (uint32_t)(word * 64 + (size_t)__builtin_ctzll(unposed));
            cz_body *body = &bodies->records.items[slot];
            if (!body->listed) {
                cz_id_map_remove(&bodies->slot_of_id, body->id);
                cz_free(body->matter);
                cz_form_free(body->form);
                cz_body_cut_trail(body);
                *body = (cz_body){.holder = CZ_NONE};
                bodies->free_slots.items[bodies->free_slots.count++] = slot;
            }
        }
        bodies->touched.items[word] = 0;
        bodies->unchanged.items[word] = 0;
        bodies->posed.items[word] = 0;
        bodies->published.items[word] = 0;
    }
}

void cz_body_table_free(cz_body_table *bodies)
{
    for (size_t slot = 0; slot < bodies->records.count; slot++) {
        cz_free(bodies->records.items[slot].matter);
        cz_form_free(bodies->records.items[slot].form);
        cz_body_cut_trail(&bodies->records.items[slot]);
    }
    cz_array_free(&bodies->lively);
    cz_array_free(&bodies->records);
    cz_array_free(&bodies->proxies);
    cz_id_map_free(&bodies->slot_of_id);
    cz_array_free(&bodies->free_slots);
    cz_array_free(&bodies->touched);
    cz_array_free(&bodies->unchanged);
    cz_array_free(&bodies->coasting);
    cz_array_free(&bodies->posed);
    cz_array_free(&bodies->leaving);
    cz_array_free(&bodies->published);
}
