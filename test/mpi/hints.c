/* The standard info keys are accepted, and MPI_Win_get_info tells what is in force. */
#include "suites.h"

#include <string.h>

typedef struct {
    const char *key;
    const char *value;
} hint_t;

static MPI_Info info_of(const hint_t *hints, int count)
{
    MPI_Info info;
    MPI_Info_create(&info);
    for (int i = 0; i < count; i++) {
        MPI_Info_set(info, hints[i].key, hints[i].value);
    }
    return info;
}

static window_t *open_with_hints(const variant_t *variant, const hint_t *hints, int count)
{
    MPI_Info info = info_of(hints, count);
    window_t *window = window_open_with(variant, (window_spec_t){EXERCISE_BYTES, .info = info});
    MPI_Info_free(&info);
    return window;
}

static void set_hint(const window_t *window, hint_t hint)
{
    MPI_Info info = info_of(&hint, 1);
    MPI_Win_set_info(window->win, info);
    MPI_Info_free(&info);
}

static const char absent[] = "(absent)";

static void check_reported(const window_t *window, hint_t hint)
{
    MPI_Info info;
    MPI_Win_get_info(window->win, &info);
    char value[MPI_MAX_INFO_VAL + 1];
    int found;
    MPI_Info_get(info, hint.key, MPI_MAX_INFO_VAL, value, &found);
    const char *reported = found ? value : absent;
    CHECK(0 == strcmp(hint.value, reported), "%s is %s, not %s", hint.key, reported, hint.value);
    MPI_Info_free(&info);
}

static void defaults_are_reported(const variant_t *variant)
{
    const hint_t defaults[] = {{"no_locks", "false"},
                               {"accumulate_ordering", "rar,raw,war,waw"},
                               {"accumulate_ops", "same_op_no_op"},
                               {"same_size", "false"},
                               {"same_disp_unit", "false"}};
    window_t *window = window_open(variant, EXERCISE_BYTES);
    for (int i = 0; i < COUNT_OF(defaults); i++) {
        check_reported(window, defaults[i]);
    }
    window_close(window);
}

static void promises_are_reported(const variant_t *variant)
{
    const hint_t promises[] = {{"no_locks", "true"},
                               {"accumulate_ordering", "none"},
                               {"accumulate_ops", "same_op"},
                               {"same_size", "true"},
                               {"same_disp_unit", "true"}};
    window_t *window = open_with_hints(variant, promises, COUNT_OF(promises));
    for (int i = 0; i < COUNT_OF(promises); i++) {
        check_reported(window, promises[i]);
    }
    exercise(window);
    window_close(window);
}

/* What ARMCI-MPI and the users of other components pass. */
static void foreign_keys_do_no_harm(const variant_t *variant)
{
    const hint_t hints[] = {{"alloc_shm", "true"},
                            {"accumulate_max_bytes", "1024"},
                            {"epochs_used", "lockall"},
                            {"accumulate_noncontig_dtype", "false"},
                            {"disable_shm_accumulate", "false"},
                            {"acc_single_intrinsic", "true"},
                            {"mpi_accumulate_granularity", "8"}};
    window_t *window = open_with_hints(variant, hints, COUNT_OF(hints));
    exercise(window);
    check_reported(window, (hint_t){"epochs_used", absent});
    set_hint(window, (hint_t){"no_such_hint", "1"});
    check_reported(window, (hint_t){"no_such_hint", absent});
    window_close(window);
}

static void values_as_people_type_them(const variant_t *variant)
{
    const struct {
        hint_t typed;
        const char *in_force;
    } rows[] = {{{"no_locks", "TRUE"}, "true"},
                {{"no_locks", " true "}, "true"},
                {{"no_locks", "perhaps"}, "false"},
                {{"accumulate_ordering", "RAR, waw"}, "rar,waw"},
                {{"accumulate_ordering", "sometimes"}, "rar,raw,war,waw"}};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        check_context("\"%s\"", rows[i].typed.value);
        window_t *window = open_with_hints(variant, &rows[i].typed, 1);
        check_reported(window, (hint_t){rows[i].typed.key, rows[i].in_force});
        window_close(window);
    }
}

static void locks_can_be_allowed_later(const variant_t *variant)
{
    window_t *window = open_with_hints(variant, &(hint_t){"no_locks", "true"}, 1);
    set_hint(window, (hint_t){"no_locks", "false"});
    set_hint(window, (hint_t){"accumulate_ordering", "none"});
    check_reported(window, (hint_t){"no_locks", "false"});
    check_reported(window, (hint_t){"accumulate_ordering", "none"});
    exercise(window);
    window_close(window);
}

static void noncontiguous_is_reported(const variant_t *variant)
{
    const hint_t spread = {"alloc_shared_noncontig", "true"};
    window_t *window = open_with_hints(variant, &spread, 1);
    check_reported(window, spread);
    exercise(window);
    window_close(window);
}

static const test_case_t cases[] = {
    {"defaults-are-reported", defaults_are_reported, .flavors = FLAVORS_ALL},
    {"promises-are-reported", promises_are_reported, .flavors = FLAVORS_STATIC,
     .syncs = SYNCS_ACTIVE},
    {"foreign-keys-do-no-harm", foreign_keys_do_no_harm, .flavors = FLAVORS_ALL,
     .syncs = SYNC_LOCK_ALL},
    {"values-as-people-type-them", values_as_people_type_them, .needs = NEEDS_NEWRMA},
    {"locks-can-be-allowed-later", locks_can_be_allowed_later, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_EXCLUSIVE},
    {"noncontiguous-is-reported", noncontiguous_is_reported, .flavors = FLAVOR_SHARED,
     .syncs = SYNC_FENCE},
};

const test_suite_t hints_suite = TEST_SUITE("hints", cases);
