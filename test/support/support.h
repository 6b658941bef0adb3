/* The whole support library for MPI tests. docs/testing.md shows a case. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include "board.h"
#include "cases.h"
#include "check.h"
#include "elements.h"
#include "epoch.h"
#include "exercise.h"
#include "guard.h"
#include "job.h"
#include "operation.h"
#include "process.h"
#include "routes.h"
#include "variables.h"
#include "window.h"
#include "words.h"

#define COUNT_OF(array) ((int) (sizeof(array) / sizeof((array)[0])))

#endif
