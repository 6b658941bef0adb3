/* Open MPI's optimized description has the strides already, so this takes no step for each block.
 */
#include "rma/flatten.h"

#include "exec/cursor.h"
#include "exec/index.h"
#include "window/thread.h"

#include "ompi/attribute/attribute.h"
#include "opal/datatype/opal_datatype_internal.h"

#include <pthread.h>

static pthread_mutex_t keeping = PTHREAD_MUTEX_INITIALIZER;
static int keyval = MPI_KEYVAL_INVALID;
/* A new type may get a freed one's address, so each free outdates what threads remember. */
static _Atomic uint64_t generation;

NEWRMA_INLINE newrma_span_t read_entry(const void *entries, size_t number)
{
    const ddt_elem_desc_t *element = &((const dt_elem_desc_t *) entries)[number].elem;
    size_t length = element->blocklen * opal_datatype_basicDatatypes[element->common.type]->size;
    return (newrma_span_t){(uintptr_t) element->disp, length, element->count, element->extent,
                           NULL};
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the type's own nesting */
static void add_entries(newrma_layout_t *layout, const dt_elem_desc_t *entries, size_t count,
                        bool is_alone)
{
    for (size_t i = 0; i < count; i++) {
        if (OPAL_DATATYPE_LOOP != entries[i].elem.common.type) {
            newrma_span_t span = read_entry(entries, i);
            newrma_layout_append(layout, span.start, span.length, span.count, span.stride);
            continue;
        }
        const ddt_loop_desc_t *loop = &entries[i].loop;
        newrma_layout_t body;
        newrma_layout_init(&body, 0);
        add_entries(&body, entries + i + 1, loop->items - 1, true);
        size_t times = newrma_layout_fold(&body, loop->loops, loop->extent) ? 1 : loop->loops;
        /* A loop that is the whole type stays a loop. */
        bool stays = is_alone && loop->items + 1 == count;
        newrma_layout_append_repeated(layout, &body, stays ? 1 : times, loop->extent);
        if (stays) {
            layout->repeats = times;
            layout->repeat_stride = loop->extent;
        }
        newrma_layout_release(&body);
        i += loop->items;
    }
}

static bool has_loop(const dt_type_desc_t *description)
{
    size_t entry = 0;
    while (entry < description->used
           && OPAL_DATATYPE_LOOP != description->desc[entry].elem.common.type) {
        entry++;
    }
    return entry < description->used;
}

static int on_type_free(MPI_Datatype type, int key, void *layout, void *state)
{
    (void) type, (void) key, (void) state;
    generation++;
    newrma_layout_release(layout);
    return MPI_SUCCESS;
}

static newrma_layout_t *find_kept(const ompi_datatype_t *type)
{
    void *layout = NULL;
    int found = 0;
    if (MPI_KEYVAL_INVALID != keyval) {
        ompi_attr_get_c(type->d_keyhash, keyval, &layout, &found);
    }
    return found ? layout : NULL;
}

/* Takes the layout over. */
static newrma_layout_t *keep(ompi_datatype_t *type, newrma_layout_t *built)
{
    newrma_layout_index(built);
    newrma_layout_t *layout = newrma_layout_adopt(built);
    pthread_mutex_lock(&keeping);
    if (MPI_KEYVAL_INVALID == keyval) {
        newrma_type_keyval_create(on_type_free, &keyval);
    }
    newrma_layout_t *kept = find_kept(type); /* by another thread meanwhile */
    if (NULL == kept
        && OMPI_SUCCESS
               == ompi_attr_set_c(TYPE_ATTR, type, &type->d_keyhash, keyval, layout, false)) {
        kept = layout;
    }
    pthread_mutex_unlock(&keeping);
    if (kept != layout) {
        newrma_layout_release(layout);
    }
    return kept;
}

newrma_layout_t *newrma_flatten(ompi_datatype_t *type, newrma_layout_t *scratch)
{
    newrma_recent_layout_t *recent =
        &newrma_thread()->layouts[newrma_scramble((uintptr_t) type) % NEWRMA_RECENT_LAYOUTS];
    uint64_t now = NEWRMA_PEEK(&generation);
    if (type == recent->datatype && now == recent->generation) {
        return recent->layout;
    }
    newrma_layout_t *layout = NULL;
    if (NULL != type->d_keyhash) {
        pthread_mutex_lock(&keeping);
        layout = find_kept(type);
        pthread_mutex_unlock(&keeping);
    }
    if (NULL == layout) {
        const dt_type_desc_t *description =
            NULL == type->super.opt_desc.desc ? &type->super.desc : &type->super.opt_desc;
        newrma_layout_init(scratch, type->super.ub - type->super.lb);
        /* Many entries and no loop: an irregular type, whose index needs no spans first. */
        if (description->used <= NEWRMA_INLINE_SPANS || has_loop(description)
            || !newrma_layout_index_spans(scratch, read_entry, description->desc,
                                          description->used)) {
            add_entries(scratch, description->desc, description->used, true);
        }
        if (scratch->out_of_memory) {
            newrma_layout_release(scratch);
            return NULL;
        }
        if (scratch->spans == scratch->inline_spans) {
            return scratch;
        }
        layout = keep(type, scratch);
    }
    *recent = (newrma_recent_layout_t){NULL == layout ? NULL : type, now, layout};
    return layout;
}

bool newrma_has_whole_elements(const newrma_layout_t *layout, newrma_element_t element)
{
    size_t whole = 0;
    while (whole < layout->span_count
           && 0 == layout->spans[whole].length % newrma_elements[element].size) {
        whole++;
    }
    return NEWRMA_SHORT_INT != element && whole == layout->span_count;
}

newrma_layout_t *newrma_flatten_by_element(newrma_layout_t *bytes, size_t type_size,
                                           newrma_element_t element)
{
    size_t spanned = newrma_elements[element].size;
    size_t packed = NEWRMA_SHORT_INT == element ? sizeof(short) + sizeof(int) : spanned;
    newrma_cursor_t cursor;
    newrma_layout_t pairs;
    newrma_cursor_init(&cursor, 0, bytes);
    newrma_layout_init(&pairs, bytes->extent);
    for (size_t left = type_size / packed; left > 0; left--) {
        newrma_layout_append(&pairs, newrma_cursor_take_run(&cursor, 1), spanned, 1, 0);
        newrma_cursor_skip(&cursor, packed - 1);
    }
    if (pairs.out_of_memory) {
        newrma_layout_release(&pairs);
        return NULL;
    }
    return newrma_layout_adopt(&pairs);
}

void newrma_flatten_finalize(void)
{
    if (MPI_KEYVAL_INVALID != keyval) {
        ompi_attr_free_keyval(TYPE_ATTR, &keyval, false);
        keyval = MPI_KEYVAL_INVALID;
    }
    generation++;
}
