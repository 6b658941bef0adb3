#include "variables.h"

#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "osc_newrma_"

enum { MAX_NAME = 128, MAX_COUNTERS = 64 };

typedef struct {
    char name[MAX_NAME];
    MPI_T_pvar_handle handle;
} counter_t;

struct counters {
    MPI_T_pvar_session session;
    int count;
    counter_t list[];
};

static bool counter_open(counter_t *counter, int index, MPI_T_pvar_session session, MPI_Win win)
{
    int length = sizeof counter->name;
    int values;
    return MPI_SUCCESS
               == MPI_T_pvar_get_info(index, counter->name, &length, NULL, NULL, NULL, NULL, NULL,
                                      NULL, NULL, NULL, NULL, NULL)
           && 0 == strncmp(PREFIX, counter->name, strlen(PREFIX))
           && MPI_SUCCESS
                  == MPI_T_pvar_handle_alloc(session, index, &win, &counter->handle, &values);
}

counters_t *counters_open(MPI_Win win)
{
    counters_t *counters = calloc(1, sizeof *counters + MAX_COUNTERS * sizeof(counter_t));
    REQUIRE(NULL != counters);
    REQUIRE(MPI_SUCCESS == MPI_T_pvar_session_create(&counters->session));
    int total;
    MPI_T_pvar_get_num(&total);
    for (int index = 0; index < total && counters->count < MAX_COUNTERS; index++) {
        counters->count +=
            counter_open(&counters->list[counters->count], index, counters->session, win);
    }
    unsigned long long value;
    if (0 == counters->count
        || MPI_SUCCESS != MPI_T_pvar_read(counters->session, counters->list[0].handle, &value)) {
        counters_close(counters);
        return NULL;
    }
    return counters;
}

void counters_close(counters_t *counters)
{
    if (NULL == counters) {
        return;
    }
    for (int i = 0; i < counters->count; i++) {
        MPI_T_pvar_handle_free(counters->session, &counters->list[i].handle);
    }
    MPI_T_pvar_session_free(&counters->session);
    free(counters);
}

unsigned long long counters_read(const counters_t *counters, const char *name)
{
    unsigned long long value = 0;
    for (int i = 0; NULL != counters && i < counters->count; i++) {
        const counter_t *counter = &counters->list[i];
        if (0 == strcmp(name, counter->name + strlen(PREFIX))) {
            CHECK_EQUAL(MPI_SUCCESS, MPI_T_pvar_read(counters->session, counter->handle, &value));
            return value;
        }
    }
    CHECK(false, "this window has no counter " PREFIX "%s: does newrma serve it?", name);
    return value;
}

static int find_parameter(const char *name)
{
    char full_name[MAX_NAME];
    snprintf(full_name, sizeof full_name, PREFIX "%s", name);
    int index;
    int status = MPI_T_cvar_get_index(full_name, &index);
    REQUIRE(CHECK(MPI_SUCCESS == status, "no parameter %s: is newrma loaded?", name));
    return index;
}

long long parameter_read(const char *name)
{
    int index = find_parameter(name);
    MPI_Datatype type;
    MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, NULL, NULL, NULL, NULL, NULL);

    union {
        int number;
        char text[2048];
    } value = {0};
    MPI_T_cvar_handle handle;
    int count;
    REQUIRE(MPI_SUCCESS == MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    REQUIRE(MPI_SUCCESS == MPI_T_cvar_read(handle, &value));
    MPI_T_cvar_handle_free(&handle);
    if (MPI_CHAR != type) {
        return value.number;
    }
    /* Jobs give a size in bytes or in MiB. */
    return (long long) (strtod(value.text, NULL)
                        * (NULL == strstr(value.text, "MiB") ? 1 : 1 << 20));
}

bool parameter_is(const char *name, const char *value)
{
    MPI_T_enum choices;
    MPI_T_cvar_get_info(find_parameter(name), NULL, NULL, NULL, NULL, &choices, NULL, NULL, NULL,
                        NULL);
    REQUIRE(MPI_T_ENUM_NULL != choices);
    char text[MAX_NAME];
    int length = sizeof text;
    int count;
    MPI_T_enum_get_info(choices, &count, text, &length);
    for (int i = 0; i < count; i++) {
        int number;
        length = sizeof text;
        MPI_T_enum_get_item(choices, i, &number, text, &length);
        if (0 == strcmp(value, text)) {
            return number == parameter_read(name);
        }
    }
    return CHECK(false, "the parameter %s has no value %s", name, value);
}
