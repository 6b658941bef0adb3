/*
 * The target's "NIC". It serves each packet late. An atomic is a load and a later store, which
 * other atomics wait for and a CPU does not.
 */
#include "network.h"

#include <stdlib.h>
#include <string.h>

typedef struct access {
    event_t step;
    LIST_ENTRY(access) among_loaded;
    link_t *link;
    packet_t *packet;
    uint64_t loaded;
} access_t;

static LIST_HEAD(, access) loaded_atomics;

static void answer(access_t *access, const void *data, size_t size)
{
    packet_t head = {.kind = ANSWER, .transfer = access->packet->transfer};
    packet_send(access->link, packet_new(head, data, size));
    free(access->packet);
    free(access);
}

/* A 4-byte word is the low half of these values, as on any little-endian machine. */
static uint64_t updated(uint64_t value, const packet_t *atomic)
{
    switch (atomic->op) {
    case UCP_ATOMIC_OP_ADD:
        return value + atomic->operand;
    case UCP_ATOMIC_OP_AND:
        return value & atomic->operand;
    case UCP_ATOMIC_OP_OR:
        return value | atomic->operand;
    case UCP_ATOMIC_OP_XOR:
        return value ^ atomic->operand;
    case UCP_ATOMIC_OP_SWAP:
        return atomic->operand;
    case UCP_ATOMIC_OP_CSWAP:
        return value == atomic->operand ? atomic->replacement : value;
    default:
        violation("an atomic has an unknown operation");
    }
}

static void store(event_t *event)
{
    access_t *access = CONTAINER_OF(event, access_t, step);
    const packet_t *atomic = access->packet;
    uint64_t value = updated(access->loaded, atomic);
    memcpy(registered_memory(atomic), &value, atomic->size);
    LIST_REMOVE(access, among_loaded);
    tally.split_atomics++;
    answer(access, &access->loaded, atomic->size);
}

static void load(event_t *event)
{
    access_t *access = CONTAINER_OF(event, access_t, step);
    const packet_t *atomic = access->packet;
    const access_t *other;
    LIST_FOREACH(other, &loaded_atomics, among_loaded)
    {
        if (atomic->address / sizeof(uint64_t) == other->packet->address / sizeof(uint64_t)) {
            later(event, load);
            return;
        }
    }
    memcpy(&access->loaded, registered_memory(atomic), atomic->size);
    LIST_INSERT_HEAD(&loaded_atomics, access, among_loaded);
    later(event, store);
}

static void put(event_t *event)
{
    access_t *access = CONTAINER_OF(event, access_t, step);
    const packet_t *packet = access->packet;
    memcpy(registered_memory(packet), packet->data, packet->size);
    tally.overtaken_puts += packet->number < access->link->last_put_landed;
    access->link->last_put_landed = packet->number;
    answer(access, NULL, 0);
}

static void get(event_t *event)
{
    access_t *access = CONTAINER_OF(event, access_t, step);
    answer(access, registered_memory(access->packet), access->packet->size);
}

void target_receive(link_t *link, packet_t *packet)
{
    static void (*const first_steps[])(event_t *) = {[PUT] = put, [GET] = get, [ATOMIC] = load};
    access_t *access = allocate(sizeof *access);
    *access = (access_t){.link = link, .packet = packet};
    later(&access->step, first_steps[packet->kind]);
}
