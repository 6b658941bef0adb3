/* The model applies each operation as it is generated. That order is one of those that MPI allows,
 * and the rules of use_t see to it that all the others give the same results. */
#include "program.h"

#include <string.h>

enum { KIB = 1024, MIB = 1024 * KIB };
enum { SITE_ATTEMPTS = 4, MAX_PRODUCTS = 4, USUAL_STEPS = 24, STORM_STEPS = 1500 };

/* Sizes in bytes at which the component changes its way. */
static const int thresholds[] = {
    8,         /* a word */
    32,        /* the longest inline copy */
    208,       /* the longest record that is written whole */
    256,       /* ring frames are aligned; 64 four-byte network atomics go at once */
    512,       /* and 64 of eight bytes */
    KIB,       /* a batch in a ring */
    4 * KIB,   /* a get that is answered in place */
    5 * KIB,   /* the least piece in a ring */
    8 * KIB,   /* a segment of UCX's TCP transport */
    16 * KIB,  /* a native transfer is worth a round trip */
    32 * KIB,  /* a ring's longest message */
    63 * KIB,  /* a batch through UCX */
    64 * KIB,  /* a stripe of the gate */
    128 * KIB, /* a piece of a large copy */
    256 * KIB, /* a large copy; the largest slab */
    512 * KIB, /* a whole ring */
    MIB,       /* an acknowledgement is asked for; all stripes */
    4 * MIB,   /* a channel's credit */
};

/* Most programs are small, since a run finds more with many of them. */
static size_t choose_scale(dice_t *dice)
{
    return one_in(dice, 1000) ? 5 * MIB
           : one_in(dice, 40) ? 600 * KIB
           : one_in(dice, 5)  ? 80 * KIB
           : one_in(dice, 2)  ? 10 * KIB
                              : KIB;
}

static void generate_member(dice_t *dice, member_t *member, int flavor, size_t scale)
{
    static const int units[] = {1, 1, 1, 2, 3, 4, 8, 24};
    bool is_dynamic = MPI_WIN_FLAVOR_DYNAMIC == flavor;
    member->unit = is_dynamic ? 1 : PICK(dice, units);
    member->area_count = is_dynamic ? (int) roll_between(dice, 1, MAX_AREAS) : 1;
    for (int i = 0; i < member->area_count; i++) {
        area_t *area = &member->areas[i];
        size_t usual = one_in(dice, 2) ? scale : (size_t) roll_between(dice, 1, (long) scale);
        area->size = one_in(dice, 10) ? 0 : usual;
        area->source = one_in(dice, 2) ? MEMORY_MALLOC : MEMORY_ALLOC_MEM;
        area->initial = pattern_alloc(area->size, roll(dice, INT32_MAX));
        area->expected = memcpy(guarded_alloc(area->size), area->initial, area->size);
        area->taken = guarded_alloc(area->size);
    }
}

static int choose_length(dice_t *dice, long size, size_t room, bool is_storm)
{
    int reachable = 0;
    while (reachable < COUNT_OF(thresholds) && (size_t) thresholds[reachable] < room) {
        reachable++;
    }
    if (is_storm || 0 == reachable || one_in(dice, 3)) {
        return one_in(dice, 2) ? 1 : (int) roll(dice, 13);
    }
    int step = (int) roll(dice, one_in(dice, 2) && reachable > 3 ? 3 : reachable);
    long bytes = thresholds[reachable - 1 - step];
    /* Headers take a little of each limit. */
    bytes += one_in(dice, 2) ? roll_between(dice, -64, 8) : 0;
    long length =
        one_in(dice, 5) ? roll(dice, bytes / size + 1) : bytes / size + roll_between(dice, -1, 1);
    return length < 1 ? 1 : (int) length;
}

/* Fails if the shape does not fit, or meets another site. */
static bool settle(dice_t *dice, site_t *site, area_t *area, int unit)
{
    const shape_t *shape = &site->shape;
    MPI_Aint extent = shape->element_size;
    MPI_Aint step = one_in(dice, 4) ? unit : unit * extent;
    MPI_Aint first = shape->low < 0 ? (step - 1 - shape->low) / step : 0;
    MPI_Aint room = (MPI_Aint) area->size - shape->high;
    if (room < first * step) {
        return false;
    }
    MPI_Aint edge = one_in(dice, 2) ? first : room / step;
    site->start = step * (one_in(dice, 4) ? edge : roll_between(dice, first, room / step));
    for (int i = 0; i < shape->length; i++) {
        if (NULL != memchr(area->taken + site->start + shape->offsets[i], true, extent)) {
            return false;
        }
    }
    for (int i = 0; i < shape->length; i++) {
        MPI_Aint at = site->start + shape->offsets[i];
        memset(area->taken + at, true, extent);
        choose_value(dice, shape->element, area->initial + at);
        memcpy(area->expected + at, area->initial + at, extent);
    }
    return true;
}

static site_t *choose_site(dice_t *dice, program_t *program, bool is_storm)
{
    bool wants_new = 0 == program->site_count || one_in(dice, is_storm ? 8 : 3);
    for (int attempt = 0; wants_new && attempt < SITE_ATTEMPTS; attempt++) {
        site_t site = {.target = (int) roll(dice, program->size), .epoch = -1};
        member_t *member = &program->members[site.target];
        site.area = (int) roll(dice, member->area_count);
        area_t *area = &member->areas[site.area];
        const element_t *element = choose_element(dice);
        int length = choose_length(dice, (long) element_extent(element), area->size, is_storm);
        site.shape = shape_choose(dice, element, length);
        if (area->size > 0 && settle(dice, &site, area, member->unit)) {
            program->sites[program->site_count] = site;
            return &program->sites[program->site_count++];
        }
        shape_free(&site.shape);
    }
    if (0 == program->site_count) {
        return NULL;
    }
    return &program->sites[one_in(dice, 2) ? program->site_count - 1
                                           : roll(dice, program->site_count)];
}

static bool commutes(const element_t *element, MPI_Op op)
{
    /* The sign of a zero in a complex product depends on the order. */
    return 0 != element->group && MPI_REPLACE != op && MPI_NO_OP != op
           && (MPI_PROD != op || GROUP_COMPLEX != element->group);
}

static void choose_use(dice_t *dice, site_t *site, int origin)
{
    site->reduction = choose_reduction(dice, site->shape.element);
    site->owner = origin;
    site->use = one_in(dice, 6) ? USE_READ : USE_OWN;
    if (commutes(site->shape.element, site->reduction->op) && one_in(dice, 3)) {
        site->use = USE_COMBINE;
    }
}

static void choose_call(dice_t *dice, const site_t *site, step_t *step)
{
    const element_t *element = site->shape.element;
    const reduction_t *reduction = site->reduction;
    step->call = USE_READ == site->use ? CALL_GET : CALL_ACCUMULATE;
    if (USE_OWN == site->use) {
        call_t last =
            element->group & GROUPS_COMPARABLE ? CALL_COMPARE_AND_SWAP : CALL_FETCH_AND_OP;
        step->origin = site->owner;
        step->call = roll_between(dice, CALL_PUT, 0 == element->group ? CALL_GET : last);
        reduction = choose_reduction(dice, element);
    }
    if (CALL_ACCUMULATE == step->call && MPI_NO_OP == reduction->op) {
        step->call = CALL_GET_ACCUMULATE;
    }
    bool takes_op = call_traits[step->call].atomic && CALL_COMPARE_AND_SWAP != step->call;
    step->op = takes_op ? reduction->op : CALL_GET == step->call ? MPI_NO_OP : MPI_REPLACE;
    step->op_name = takes_op ? reduction->name : "";
}

/* One element needs a displacement of its own, which the target's unit may not be able to give. */
static bool choose_elements(dice_t *dice, const site_t *site, int unit, step_t *step)
{
    step->only = WHOLE_SITE;
    step->length = site->shape.length;
    if (!call_traits[step->call].single && !one_in(dice, 5)) {
        return true;
    }
    step->only = (int) roll(dice, site->shape.length);
    step->length = 1;
    return site->shape.length > 0 && 0 == (site->start + site->shape.offsets[step->only]) % unit;
}

static void model(dice_t *dice, step_t *step, char *memory)
{
    const shape_t *shape = &step->site->shape;
    const element_t *element = shape->element;
    bool swaps = CALL_COMPARE_AND_SWAP == step->call;
    bool fetches = call_traits[step->call].fetches;
    size_t size = shape->element_size;
    step->operands = guarded_alloc((step->length + swaps) * size);
    step->results = fetches ? guarded_alloc(step->length * size) : NULL;
    for (int i = 0; i < step->length; i++) {
        char *target = memory + shape->offsets[WHOLE_SITE == step->only ? i : step->only];
        char *operand = step->operands + i * size;
        if (fetches) {
            memcpy(step->results + i * size, target, size);
        }
        if (MPI_NO_OP == step->op) {
            continue;
        }
        choose_value(dice, element, operand);
        if (swaps) {
            memcpy(operand + size, one_in(dice, 2) ? target : operand, size);
        }
        if (!swaps || 0 == memcmp(operand + size, target, size)) {
            value_apply(element, step->op, operand, target);
        }
    }
}

/* Adds one operation to the last epoch, unless what the dice choose is not legal. */
static void try_step(dice_t *dice, program_t *program, bool is_storm)
{
    epoch_t *epoch = &program->epochs[program->epoch_count - 1];
    site_t *site = choose_site(dice, program, is_storm);
    if (NULL == site) {
        return;
    }
    step_t step = {.origin = (int) roll(dice, program->size), .site = site};
    bool is_first = site->epoch != program->epoch_count;
    if (is_first) {
        choose_use(dice, site, step.origin);
    }
    choose_call(dice, site, &step);
    step.needs_flush = !is_first && USE_OWN == site->use
                       && !(site->last_was_atomic && call_traits[step.call].atomic);
    bool multiplies = MPI_PROD == step.op && FIELD_REAL == site->shape.element->fields[0].kind;
    member_t *target = &program->members[site->target];
    if (!choose_elements(dice, site, target->unit, &step)
        || (step.needs_flush && !is_passive(epoch->kind))
        || (multiplies && MAX_PRODUCTS == site->products)
        || (is_storm && step.length > STORM_STEPS)) {
        return;
    }
    site->epoch = program->epoch_count;
    site->last_was_atomic = call_traits[step.call].atomic;
    site->products += multiplies;
    model(dice, &step, target->areas[site->area].expected + site->start);
    step.dice = dice_fork(dice);
    epoch->steps[epoch->step_count++] = step;
}

program_t program_generate(dice_t *dice, int flavor, int size)
{
    program_t program = {flavor, size, .members = guarded_alloc(size * sizeof(member_t))};
    size_t scale = choose_scale(dice);
    for (int rank = 0; rank < size; rank++) {
        generate_member(dice, &program.members[rank], flavor, scale);
    }
    /* A storm of small operations fills batches. */
    bool has_storm = one_in(dice, 40);
    int epochs = (int) roll_between(dice, 1, MAX_EPOCHS);
    int most = epochs * USUAL_STEPS + has_storm * STORM_STEPS;
    program.sites = guarded_alloc(most * sizeof(site_t));
    while (program.epoch_count < epochs) {
        epoch_t *epoch = &program.epochs[program.epoch_count++];
        bool is_storm = has_storm && 1 == program.epoch_count;
        int attempts = is_storm ? STORM_STEPS : (int) roll(dice, USUAL_STEPS);
        bool repeats = program.epoch_count > 1 && one_in(dice, 3);
        epoch->kind = repeats ? epoch[-1].kind : (epoch_kind_t) roll(dice, EPOCH_KINDS);
        epoch->steps = guarded_alloc(attempts * sizeof(step_t));
        for (int i = 0; i < attempts; i++) {
            try_step(dice, &program, is_storm);
        }
    }
    return program;
}

void program_free(program_t *program)
{
    for (epoch_t *epoch = program->epochs; epoch < program->epochs + program->epoch_count;
         epoch++) {
        for (int i = 0; i < epoch->step_count; i++) {
            guarded_free(epoch->steps[i].operands);
            if (NULL != epoch->steps[i].results) {
                guarded_free(epoch->steps[i].results);
            }
        }
        guarded_free(epoch->steps);
    }
    for (int i = 0; i < program->site_count; i++) {
        shape_free(&program->sites[i].shape);
    }
    for (member_t *member = program->members; member < program->members + program->size; member++) {
        for (int i = 0; i < member->area_count; i++) {
            guarded_free(member->areas[i].initial);
            guarded_free(member->areas[i].expected);
            guarded_free(member->areas[i].taken);
        }
    }
    guarded_free(program->sites);
    guarded_free(program->members);
}
