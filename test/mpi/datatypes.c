/* Derived datatypes, chosen independently for the source, the target and the result. */
#include "suites.h"
#include "trials.h"

/* Adds the trial for each target shape. The turn varies the shapes that go with it. */
static void add_each_target(trials_t *trials, const variant_t *variant, trial_t trial, int turn)
{
    for (shape_t shape = 0; shape < SHAPE_COUNT; shape++) {
        trial.target = shape;
        trial.source = (shape + turn) % SHAPE_COUNT;
        trial.result = (shape + 2 * turn) % SHAPE_COUNT;
        trials_add(trials, variant, trial);
    }
}

static void every_pair_of_shapes(const variant_t *variant)
{
    trials_t trials = {0};
    for (int turn = 0; turn < SHAPE_COUNT; turn++) {
        for (call_t call = CALL_PUT; call <= CALL_GET_ACCUMULATE; call++) {
            MPI_Op op = call_traits[call].atomic ? MPI_SUM : NULL;
            add_each_target(&trials, variant,
                            (trial_t){call, op, MPI_UINT32_T, .elements = 2 * SHAPE_GRANULE}, turn);
        }
    }
    trials_run(&trials, variant);
}

static void run_each_call(const variant_t *variant, trial_t trial)
{
    trials_t trials = {0};
    trial.elements = SHAPE_GRANULE;
    for (trial.call = 0; trial.call < CALL_COUNT; trial.call++) {
        trial.op = NULL;
        add_each_target(&trials, variant, trial, trial.call + 1);
        trial.op = MPI_NO_OP;
        add_each_target(&trials, variant, trial, trial.call + 2);
    }
    trials_run(&trials, variant);
}

static void each_call(const variant_t *variant)
{
    run_each_call(variant, (trial_t){.element = MPI_DOUBLE});
}

static void from_bottom(const variant_t *variant)
{
    run_each_call(variant, (trial_t){.element = MPI_INT, .absolute = true});
}

static void element_sizes(const variant_t *variant)
{
    const MPI_Datatype types[] = {MPI_BYTE,      MPI_SHORT,      MPI_C_DOUBLE_COMPLEX,
                                  MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_FLOAT_INT};
    for (int i = 0; i < COUNT_OF(types); i++) {
        run_each_call(variant, (trial_t){.element = types[i]});
    }
}

static void mixed_structures(const variant_t *variant)
{
    MPI_Datatype record;
    MPI_Type_create_struct(3, (int[]){1, 2, 3}, (MPI_Aint[]){0, 8, 26},
                           (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &record);
    MPI_Type_commit(&record);
    trials_t trials = {0};
    for (call_t call = CALL_PUT; call <= CALL_GET; call++) {
        add_each_target(&trials, variant,
                        (trial_t){call, .element = record, .elements = SHAPE_GRANULE}, 3);
    }
    trials_run(&trials, variant);
    MPI_Type_free(&record);
}

/* Neither the data nor the description of the irregular layout fits in one message. */
static void many_blocks(const variant_t *variant)
{
    const shape_t pairs[][2] = {{SHAPE_PLAIN, SHAPE_IRREGULAR},
                                {SHAPE_IRREGULAR, SHAPE_VECTOR},
                                {SHAPE_BACKWARD, SHAPE_PLAIN}};
    for (call_t call = CALL_PUT; call <= CALL_GET_ACCUMULATE; call++) {
        trials_t trials = {0};
        for (int i = 0; i < COUNT_OF(pairs); i++) {
            trial_t trial = {call, .element = MPI_SHORT, .elements = 2500 * SHAPE_GRANULE};
            trial.source = trial.result = pairs[i][0];
            trial.target = pairs[i][1];
            trials_add(&trials, variant, trial);
        }
        trials_run(&trials, variant);
    }
}

/* Needs no model, so it holds even if MPI_Pack shares a fault with the component. */
static void displaced_element(const variant_t *variant)
{
    enum { WORDS = 8, SOURCE_AT = 3, TARGET_AT = 5 };
    window_t *window = words_open(variant, WORDS);
    word_t source[WORDS];
    for (int i = 0; i < WORDS; i++) {
        source[i] = i;
        own_words(window)[i] = 100 + i;
    }
    operation_t sum = {CALL_ACCUMULATE, window->next, .source = source, .op = MPI_SUM};
    sum.layout.count = sum.source_layout.count = 1;
    MPI_Type_create_indexed_block(1, 1, (int[]){SOURCE_AT}, MPI_INT64_T, &sum.source_layout.type);
    MPI_Type_create_indexed_block(1, 1, (int[]){TARGET_AT}, MPI_INT64_T, &sum.layout.type);
    MPI_Type_commit(&sum.source_layout.type);
    MPI_Type_commit(&sum.layout.type);
    epoch_begin(window, window->next);
    operation_issue(window, sum, NULL);
    epoch_end(window);
    for (int i = 0; i < WORDS; i++) {
        CHECK_EQUAL(100 + i + (TARGET_AT == i ? SOURCE_AT : 0), own_words(window)[i]);
    }
    MPI_Type_free(&sum.source_layout.type);
    MPI_Type_free(&sum.layout.type);
    window_close(window);
}

/* What is learnt from a type at one count must not be applied at another. */
static void one_type_at_many_counts(const variant_t *variant)
{
    enum { MAX_COUNT = 5 };
    window_t *window = words_open(variant, 2 * MAX_COUNT);
    MPI_Datatype every_other;
    MPI_Type_create_resized(MPI_INT64_T, 0, 2 * sizeof(word_t), &every_other);
    MPI_Type_commit(&every_other);
    const word_t ones[MAX_COUNT] = {1, 1, 1, 1, 1};
    epoch_begin(window, window->next);
    for (int count = 1; count <= MAX_COUNT; count++) {
        operation_t sum = {CALL_ACCUMULATE,
                           window->next,
                           .layout = {count, every_other},
                           .source = ones,
                           .source_layout = {count, MPI_INT64_T},
                           .op = MPI_SUM};
        operation_issue(window, sum, NULL);
    }
    epoch_end(window);
    for (int i = 0; i < 2 * MAX_COUNT; i++) {
        CHECK_EQUAL(i % 2 ? 0 : MAX_COUNT - i / 2, own_words(window)[i]);
    }
    MPI_Type_free(&every_other);
    window_close(window);
}

/* A word, then no double but the room for one. Open MPI's own packing gets this type wrong. */
static MPI_Datatype word_and_empty_member(void)
{
    MPI_Datatype empty;
    MPI_Datatype members[2] = {MPI_INT64_T};
    MPI_Datatype type;
    MPI_Type_contiguous(0, MPI_DOUBLE, &empty);
    MPI_Type_create_resized(empty, 0, 2 * sizeof(word_t), &members[1]);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 0}, members, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&members[1]);
    MPI_Type_free(&empty);
    return type;
}

static void empty_members(const variant_t *variant)
{
    enum { COUNT = 3 };
    window_t *window = words_open(variant, 2 * COUNT);
    layout_t spaced = {COUNT, word_and_empty_member()};
    const word_t source[2 * COUNT] = {1, 2, 3, 4, 5, 6};
    const struct {
        operation_t operation;
        word_t expected[2 * COUNT];
    } steps[] = {
        {{CALL_PUT, window->next, 0, spaced, source, .op = NULL}, {1, 0, 3, 0, 5, 0}},
        {{CALL_ACCUMULATE, window->next, 0, spaced, source, .source_layout = {COUNT, MPI_INT64_T}},
         {1, 0, 2, 0, 3, 0}},
    };
    for (int i = 0; i < COUNT_OF(steps); i++) {
        epoch_begin(window, window->next);
        operation_issue(window, steps[i].operation, NULL);
        epoch_end(window);
        CHECK_BYTES(steps[i].expected, window->base, sizeof source);
    }
    MPI_Type_free(&spaced.type);
    window_close(window);
}

static const test_case_t cases[] = {
    {"displaced-element", displaced_element, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE},
    {"one-type-at-many-counts", one_type_at_many_counts, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_FENCE},
    {"empty-members", empty_members, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_FENCE,
     .needs = NEEDS_NEWRMA},
    {"each-call", each_call, .flavors = FLAVORS_ALL, .syncs = SYNCS_ALL},
    {"every-pair-of-shapes", every_pair_of_shapes,
     .flavors = FLAVORS_BY_ROUTE | FLAVOR_DYNAMIC_ALLOC_MEM, .syncs = SYNC_LOCK_ALL},
    {"from-bottom", from_bottom, .flavors = FLAVORS_ALL, .syncs = SYNC_SHARED},
    {"element-sizes", element_sizes, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_EXCLUSIVE},
    {"mixed-structures", mixed_structures, .flavors = FLAVORS_ALL, .syncs = SYNC_PSCW},
    {"many-blocks", many_blocks, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_EXCLUSIVE},
};

const test_suite_t datatypes_suite = TEST_SUITE("datatypes", cases);
