#include "stage.h"

#include <string.h>

/* An error becomes a failed check, which names the seed. */
static void on_error(MPI_Win *win, int *code, ...)
{
    (void) win;
    REQUIRE(CHECK_ERROR(MPI_SUCCESS, *code));
}

static MPI_Info choose_hints(dice_t *dice)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", one_in(dice, 2) ? "true" : "false");
    return info;
}

static void create(stage_t *stage, MPI_Info info)
{
    const member_t *own = &stage->program->members[stage->rank];
    MPI_Aint size = (MPI_Aint) own->areas[0].size;
    if (MPI_WIN_FLAVOR_ALLOCATE == stage->program->flavor) {
        MPI_Win_allocate(size, own->unit, info, stage->comm, &stage->areas[0], &stage->win);
        return;
    }
    if (MPI_WIN_FLAVOR_SHARED == stage->program->flavor) {
        MPI_Win_allocate_shared(size, own->unit, info, stage->comm, &stage->areas[0], &stage->win);
        return;
    }
    for (int i = 0; i < own->area_count; i++) {
        stage->areas[i] = guarded_alloc_from(own->areas[i].source, own->areas[i].size);
    }
    if (MPI_WIN_FLAVOR_CREATE == stage->program->flavor) {
        MPI_Win_create(stage->areas[0], size, own->unit, info, stage->comm, &stage->win);
        return;
    }
    MPI_Win_create_dynamic(info, stage->comm, &stage->win);
    for (int i = 0; i < own->area_count; i++) {
        MPI_Get_address(stage->areas[i], &stage->addresses[stage->rank][i]);
    }
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, stage->addresses, MAX_AREAS, MPI_AINT, stage->comm);
}

void stage_reattach(stage_t *stage)
{
    if (MPI_WIN_FLAVOR_DYNAMIC != stage->program->flavor) {
        return;
    }
    MPI_Barrier(stage->comm);
    while (stage->region_count > 0) {
        MPI_Win_detach(stage->win, stage->regions[--stage->region_count]);
    }
    const member_t *own = &stage->program->members[stage->rank];
    for (int i = 0; i < own->area_count; i++) {
        long left = (long) own->areas[i].size;
        for (long cuts = roll(&stage->dice, MAX_REGIONS / MAX_AREAS); left > 0; cuts--) {
            long size = 0 == cuts ? left : roll_between(&stage->dice, 1, left);
            left -= size;
            stage->regions[stage->region_count++] = stage->areas[i] + left;
            MPI_Win_attach(stage->win, stage->areas[i] + left, size);
        }
    }
    MPI_Barrier(stage->comm);
}

stage_t stage_open(const program_t *program, MPI_Comm comm, dice_t *dice)
{
    stage_t stage = {program, .comm = comm};
    MPI_Comm_rank(comm, &stage.rank);
    stage.dice = dice_from(roll(dice, INT32_MAX) + stage.rank);
    stage.addresses = guarded_alloc(program->size * sizeof *stage.addresses);
    MPI_Info info = choose_hints(dice);
    create(&stage, info);
    MPI_Info_free(&info);

    MPI_Errhandler handler;
    MPI_Win_create_errhandler(on_error, &handler);
    MPI_Win_set_errhandler(stage.win, handler);
    MPI_Errhandler_free(&handler);

    const member_t *own = &program->members[stage.rank];
    for (int i = 0; i < own->area_count; i++) {
        if (own->areas[i].size > 0) {
            memcpy(stage.areas[i], own->areas[i].initial, own->areas[i].size);
        }
    }
    stage_reattach(&stage);
    return stage;
}

void stage_check(const stage_t *stage)
{
    const program_t *program = stage->program;
    const member_t *own = &program->members[stage->rank];
    for (const site_t *site = program->sites; site < program->sites + program->site_count; site++) {
        const shape_t *shape = &site->shape;
        if (site->target != stage->rank) {
            continue;
        }
        check_context("rank %d's area %d, at %td: %s", stage->rank, site->area, site->start,
                      shape->text);
        bool holds = true;
        for (int i = 0; i < shape->length && holds; i++) {
            MPI_Aint at = site->start + shape->offsets[i];
            element_normalize(shape->element, stage->areas[site->area] + at);
            holds = CHECK_BYTES(own->areas[site->area].expected + at, stage->areas[site->area] + at,
                                shape->element_size);
        }
    }
    for (int i = 0; i < own->area_count; i++) {
        check_context("the whole of rank %d's area %d", stage->rank, i);
        CHECK_BYTES(own->areas[i].expected, stage->areas[i], own->areas[i].size);
    }
}

void stage_close(stage_t *stage)
{
    MPI_Win_free(&stage->win);
    int flavor = stage->program->flavor;
    if (MPI_WIN_FLAVOR_CREATE == flavor || MPI_WIN_FLAVOR_DYNAMIC == flavor) {
        for (int i = 0; i < stage->program->members[stage->rank].area_count; i++) {
            guarded_free(stage->areas[i]);
        }
    }
    guarded_free(stage->addresses);
}
