/* Every predefined type with every operation that is legal on it, at every alignment. */
#include "suites.h"

#include <string.h>

enum { CACHE_LINE = 64, MAX_SLOTS = 512 };

/* One call. It uses the same offset in the window and in each of the origin's buffers. */
typedef struct {
    call_t call;
    const reduction_t *reduction;
    size_t skew;
    int count;
    int stride; /* in elements; 0 passes the predefined type itself */
    size_t offset;
} slot_t;

typedef struct {
    const element_t *element;
    size_t extent;
    int count;
    slot_t slots[MAX_SLOTS];
    size_t bytes;
} plan_t;

typedef enum { IMAGE_TARGET, IMAGE_SOURCE, IMAGE_RESULT, IMAGE_COUNT } image_t;

/* Every offset within a word, and one from which all but the smallest types cross a cache line. */
static const size_t skews[] = {0, 1, 2, 3, 4, 5, 6, 7, CACHE_LINE - 1};

static size_t offset_of(const plan_t *plan, const slot_t *slot, int index)
{
    return slot->offset + index * plan->extent * (0 == slot->stride ? 1 : slot->stride);
}

static void plan_add(plan_t *plan, slot_t slot)
{
    REQUIRE(plan->count < MAX_SLOTS);
    slot.offset = (plan->bytes / CACHE_LINE + 1) * CACHE_LINE + slot.skew;
    plan->bytes = offset_of(plan, &slot, slot.count) + 1;
    plan->slots[plan->count++] = slot;
}

static void plan_each_reduction(plan_t *plan, slot_t slot)
{
    for (slot.reduction = reductions; slot.reduction < reductions + reduction_count;
         slot.reduction++) {
        if (slot.reduction->groups & plan->element->group
            && (MPI_NO_OP != slot.reduction->op || call_traits[slot.call].fetches)) {
            plan_add(plan, slot);
        }
    }
}

/* A buffer as it is before the calls. Any rank can build any rank's. */
static char *image_of(const plan_t *plan, image_t image, int owner)
{
    char *bytes = pattern_alloc(plan->bytes, (owner * IMAGE_COUNT + image) * element_count
                                                 + (int) (plan->element - elements));
    for (const slot_t *slot = plan->slots; slot < plan->slots + plan->count; slot++) {
        for (int i = 0; i < slot->count; i++) {
            element_make_valid(plan->element, bytes + offset_of(plan, slot, i));
        }
    }
    return bytes;
}

static void issue(window_t *window, const plan_t *plan, const slot_t *slot, const char *source,
                  char *result)
{
    MPI_Op op = slot->reduction->op;
    operation_t operation = {
        slot->call, window->next, slot->offset, {slot->count, plan->element->type}, .op = op};
    operation.source = MPI_NO_OP == op ? NULL : source + slot->offset;
    operation.result = result + slot->offset;
    if (0 == slot->stride) {
        operation_issue(window, operation, NULL);
        return;
    }
    operation.layout.count = 1;
    MPI_Type_vector(slot->count, 1, slot->stride, plan->element->type, &operation.layout.type);
    MPI_Type_commit(&operation.layout.type);
    operation_issue(window, operation, NULL);
    MPI_Type_free(&operation.layout.type);
}

/* Checks the window's memory, or the results, against the model; the gaps too. */
static void check_image(const plan_t *plan, image_t image, char *actual, int owner,
                        const char *operands)
{
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Type_get_name(plan->element->type, name, &(int){0});
    char *expected = image_of(plan, image, owner);
    size_t start = 0;
    for (const slot_t *slot = plan->slots; slot < plan->slots + plan->count; slot++) {
        MPI_Op fetch = call_traits[slot->call].fetches ? MPI_REPLACE : MPI_NO_OP;
        for (int i = 0; i < slot->count; i++) {
            size_t at = offset_of(plan, slot, i);
            element_reduce(plan->element, IMAGE_TARGET == image ? slot->reduction->op : fetch,
                           operands + at, expected + at);
            element_normalize(plan->element, expected + at);
            element_normalize(plan->element, actual + at);
        }
        size_t end = offset_of(plan, slot, slot->count) + 1;
        if (0 != memcmp(expected + start, actual + start, end - start)) {
            check_context("the %s of %s, %s on %d %s, stride %d, skew %zu",
                          IMAGE_TARGET == image ? "target" : "result", call_traits[slot->call].name,
                          slot->reduction->name, slot->count, name, slot->stride, slot->skew);
            CHECK_BYTES(expected + start, actual + start, end - start);
        }
        start = end;
    }
    guarded_free(expected);
}

static void run_plan(window_t *window, const plan_t *plan)
{
    REQUIRE(plan->bytes <= window->bytes);
    char *own = image_of(plan, IMAGE_TARGET, window->rank);
    char *source = image_of(plan, IMAGE_SOURCE, window->rank);
    char *result = image_of(plan, IMAGE_RESULT, window->rank);
    char *received = image_of(plan, IMAGE_SOURCE, window->previous);
    char *fetched = image_of(plan, IMAGE_TARGET, window->next);
    memcpy(window->base, own, plan->bytes);
    epoch_begin(window, window->next);
    for (int i = 0; i < plan->count; i++) {
        issue(window, plan, &plan->slots[i], source, result);
    }
    epoch_end(window);
    check_image(plan, IMAGE_TARGET, window->base, window->rank, received);
    check_image(plan, IMAGE_RESULT, result, window->rank, fetched);
    char *buffers[] = {own, source, result, received, fetched};
    for (int i = 0; i < COUNT_OF(buffers); i++) {
        guarded_free(buffers[i]);
    }
}

static void run_each_element(const variant_t *variant, void (*fill)(plan_t *plan))
{
    window_t *window = window_open(variant, 128 << 10);
    for (const element_t *element = elements; element < elements + element_count; element++) {
        if (element_exists(element)) {
            plan_t plan = {element, .extent = element_extent(element)};
            fill(&plan);
            run_plan(window, &plan);
        }
    }
    window_close(window);
}

static void plan_singles(plan_t *plan)
{
    for (int i = 0; i < COUNT_OF(skews); i++) {
        for (call_t call = CALL_ACCUMULATE; call <= CALL_FETCH_AND_OP; call++) {
            plan_each_reduction(plan, (slot_t){call, .skew = skews[i], .count = 1});
        }
    }
}

/* Long enough for two of the widest vector registers and a tail. */
static void plan_runs(plan_t *plan)
{
    int count = (int) (128 / plan->extent) + 3;
    for (call_t call = CALL_ACCUMULATE; call <= CALL_GET_ACCUMULATE; call++) {
        plan_each_reduction(plan, (slot_t){call, .count = count});
        plan_each_reduction(plan, (slot_t){call, .skew = 1, .count = count});
        plan_each_reduction(plan, (slot_t){call, .count = 3, .stride = 1});
        plan_each_reduction(plan, (slot_t){call, .count = 3, .stride = 2});
    }
}

static void single_elements(const variant_t *variant)
{
    run_each_element(variant, plan_singles);
}

static void runs_of_elements(const variant_t *variant)
{
    run_each_element(variant, plan_runs);
}

/* These sizes divide no buffer, lock stripe or fragment evenly once the run is misaligned. */
static void long_runs(const variant_t *variant)
{
    enum { BYTES = 150000 };
    const MPI_Datatype types[] = {MPI_SHORT,     MPI_DOUBLE,     MPI_C_LONG_DOUBLE_COMPLEX,
                                  MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT};
    window_t *window = window_open(variant, BYTES + 2 * CACHE_LINE);
    for (int i = 0; i < COUNT_OF(types); i++) {
        const element_t *element = element_of(types[i]);
        const reduction_t *first_legal = reductions;
        while (0 == (first_legal->groups & element->group)) {
            first_legal++;
        }
        plan_t plan = {element, .extent = element_extent(element)};
        plan_add(&plan, (slot_t){CALL_GET_ACCUMULATE, first_legal, .skew = 3,
                                 .count = (int) (BYTES / plan.extent)});
        run_plan(window, &plan);
    }
    window_close(window);
}

/* At each skew a swap that must miss, though only the value's last byte differs, and one that hits.
 */
static void swap_element(window_t *window, const element_t *element)
{
    enum { SLOTS = 2 * COUNT_OF(skews), SLOT_BYTES = 2 * CACHE_LINE };
    size_t size = element_extent(element);
    char expected[SLOTS * SLOT_BYTES];
    pattern_fill(expected, sizeof expected, 1);
    memcpy(window->base, expected, sizeof expected);
    char old[SLOTS][sizeof(word_t)] = {0};
    char compare[SLOTS][sizeof(word_t)];
    char fetched[SLOTS][sizeof(word_t)] = {0};
    char desired[sizeof(word_t)];
    pattern_fill(desired, sizeof desired, 2);

    epoch_begin(window, window->next);
    for (int slot = 0; slot < SLOTS; slot++) {
        size_t offset = slot * SLOT_BYTES + skews[slot / 2];
        memcpy(old[slot], expected + offset, size);
        memcpy(compare[slot], old[slot], size);
        if (slot % 2) {
            memcpy(expected + offset, desired, size);
        } else {
            compare[slot][size - 1] ^= 1;
        }
        operation_issue(window,
                        (operation_t){CALL_COMPARE_AND_SWAP,
                                      window->next,
                                      offset,
                                      {1, element->type},
                                      desired,
                                      fetched[slot],
                                      .compare = compare[slot]},
                        NULL);
    }
    epoch_end(window);
    CHECK_BYTES(old, fetched, sizeof old);
    CHECK_BYTES(expected, window->base, sizeof expected);
}

static void compare_and_swap(const variant_t *variant)
{
    window_t *window = window_open(variant, 4096);
    for (const element_t *element = elements; element < elements + element_count; element++) {
        if (element->group & GROUPS_COMPARABLE && element_exists(element)) {
            char name[MPI_MAX_OBJECT_NAME];
            MPI_Type_get_name(element->type, name, &(int){0});
            check_context("%s", name);
            swap_element(window, element);
        }
    }
    window_close(window);
}

/* Answers worked out by hand, which hold the model to account as well. */
static void known_answers(const variant_t *variant)
{
    const struct {
        MPI_Datatype type;
        MPI_Op op;
        long long target[2], operand[2], answer[2];
    } rows[] = {
        {MPI_INT, MPI_SUM, {6}, {3}, {9}},
        {MPI_DOUBLE, MPI_PROD, {6}, {3}, {18}},
        {MPI_LONG, MPI_MAX, {6}, {3}, {6}},
        {MPI_INT8_T, MPI_MIN, {1}, {-1}, {-1}},
        {MPI_UNSIGNED_LONG, MPI_MIN, {1}, {-1}, {1}},
        {MPI_BYTE, MPI_BAND, {6}, {3}, {2}},
        {MPI_SHORT, MPI_BOR, {6}, {3}, {7}},
        {MPI_INT, MPI_BXOR, {6}, {3}, {5}},
        {MPI_INT, MPI_LAND, {6}, {1}, {1}},
        {MPI_INT, MPI_LOR, {6}, {0}, {1}},
        {MPI_INT, MPI_LXOR, {6}, {3}, {0}},
        {MPI_UINT8_T, MPI_SUM, {255}, {1}, {0}},
        {MPI_C_DOUBLE_COMPLEX, MPI_PROD, {1, 2}, {3, 4}, {-5, 10}},
        {MPI_DOUBLE_INT, MPI_MAXLOC, {5, 2}, {5, 1}, {5, 1}},
        {MPI_SHORT_INT, MPI_MINLOC, {5, 2}, {4, 9}, {4, 9}},
    };
    window_t *window = window_open(variant, MAX_ELEMENT_BYTES);
    for (int i = 0; i < COUNT_OF(rows); i++) {
        check_context("row %d", i);
        const element_t *element = element_of(rows[i].type);
        char model[MAX_ELEMENT_BYTES] = {0};
        char operand[MAX_ELEMENT_BYTES] = {0};
        char answer[MAX_ELEMENT_BYTES] = {0};
        element_set(element, model, rows[i].target[0], rows[i].target[1]);
        element_set(element, operand, rows[i].operand[0], rows[i].operand[1]);
        element_set(element, answer, rows[i].answer[0], rows[i].answer[1]);
        memcpy(window->base, model, sizeof model);
        epoch_begin(window, window->next);
        operation_issue(
            window,
            (operation_t){
                CALL_ACCUMULATE, window->next, 0, {1, rows[i].type}, operand, .op = rows[i].op},
            NULL);
        epoch_end(window);
        element_reduce(element, rows[i].op, operand, model);
        CHECK_BYTES(answer, window->base, sizeof answer);
        CHECK_BYTES(answer, model, sizeof answer);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"known-answers", known_answers, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE},
    {"single-elements", single_elements, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_LOCK_ALL},
    {"runs-of-elements", runs_of_elements, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_FENCE},
    {"long-runs", long_runs, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_SHARED},
    {"compare-and-swap", compare_and_swap, .flavors = FLAVORS_ALL, .syncs = SYNC_LOCK_ALL},
};

const test_suite_t reductions_suite = TEST_SUITE("reductions", cases);
