#include "target/process/perf_events.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static struct perf_event_attr attributes_of(uint32_t type, uint64_t config, bool sees_kernel) {
    return (struct perf_event_attr){.type = type,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = config,
                                    .disabled = true,
                                    .exclude_kernel = !sees_kernel,
                                    .exclude_hv = true,
                                    .use_clockid = true,
                                    .clockid = CLOCK_MONOTONIC};
}

static int open_event(struct perf_event_attr attributes, int thread_id, int processor) {
    return (int)syscall(SYS_perf_event_open, &attributes, thread_id, processor, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

int perf_open_timer(const struct perf_timer *timer) {
    struct perf_event_attr attributes =
        attributes_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, timer->sees_kernel);
    attributes.sample_period = timer->period_ns;
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ |
                             PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = arch_host()->sampled_registers;
    attributes.sample_stack_user = MAX_PERF_RECORD - WORD;
    attributes.wakeup_events = timer->wakes_reader;
    attributes.task = true;
    return open_event(attributes, timer->thread_id, timer->processor);
}

int perf_open_ring_owner(int processor) {
    return open_event(attributes_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false), getpid(),
                      processor);
}

static struct perf_event_attr watchpoint_at(uint64_t address) {
    struct perf_event_attr attributes = attributes_of(PERF_TYPE_BREAKPOINT, 0, false);
    attributes.bp_type = HW_BREAKPOINT_RW;
    attributes.bp_addr = address;
    attributes.bp_len = HW_BREAKPOINT_LEN_8;
    attributes.sample_period = 1;
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    return attributes;
}

int perf_open_watchpoint(int thread_id, uint64_t address) {
    return open_event(watchpoint_at(address), thread_id, ANY_PROCESSOR);
}

bool perf_move_watchpoint(int event, uint64_t address) {
    struct perf_event_attr attributes = watchpoint_at(address);
    return ioctl(event, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attributes) == 0;
}

struct perf_access perf_access_open(int thread_id) {
    struct perf_timer timer = {thread_id, ANY_PROCESSOR, UINT32_MAX, true, false};
    int keeper = perf_open_timer(&timer);
    if (keeper < 0) {
        timer.sees_kernel = false;
        keeper = perf_open_timer(&timer);
    }
    return (struct perf_access){keeper < 0 ? errno : 0, timer.sees_kernel, keeper};
}

uint64_t perf_count(int event) {
    uint64_t count;
    return read(event, &count, sizeof count) == sizeof count ? count : 0;
}

bool perf_ring_map(struct perf_ring *ring, int event, size_t size) {
    size_t page = (size_t)getpagesize();
    size = MAX(size, page);
    void *mapped = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    *ring = mapped == MAP_FAILED ? (struct perf_ring){0}
                                 : (struct perf_ring){.control = mapped, .size = size};
    return ring->control != NULL;
}

void perf_ring_unmap(struct perf_ring *ring) {
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    *ring = (struct perf_ring){0};
}

struct ring_cursor {
    const struct perf_ring *ring;
    uint64_t position;
};

static void take_bytes(struct ring_cursor *cursor, void *buffer, size_t size) {
    const struct perf_ring *ring = cursor->ring;
    const uint8_t *data = (const uint8_t *)ring->control + ring->control->data_offset;
    size_t offset = cursor->position % ring->size, first = MIN(size, ring->size - offset);
    memcpy(buffer, data + offset, first);
    memcpy((uint8_t *)buffer + first, data, size - first);
    cursor->position += size;
}

static uint64_t take_word(struct ring_cursor *cursor) {
    uint64_t word;
    take_bytes(cursor, &word, sizeof word);
    return word;
}

/* The stack has all its room in the ring, and after that comes how much of it was filled. */
static void take_registers_and_stack(struct ring_cursor *cursor, const struct arch *arch,
                                     struct perf_record *record) {
    uint64_t words[MAX_USER_REGISTERS];
    if (take_word(cursor) != PERF_SAMPLE_REGS_ABI_64)
        return;
    take_bytes(cursor, words, (size_t)__builtin_popcountll(arch->sampled_registers) * WORD);
    arch->load_sampled_registers(words, &record->registers);
    uint64_t room = take_word(cursor);
    uint64_t filled =
        room ? take_word(&(struct ring_cursor){cursor->ring, cursor->position + room}) : 0;
    size_t size = MIN(filled, room);
    void *buffer = malloc(size + 1);
    if (!buffer)
        return;
    take_bytes(cursor, buffer, size);
    record->stack = (struct span){register_get(&record->registers, arch->sp), buffer, size, size};
}

bool perf_ring_is_full(const struct perf_ring *ring) {
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return head - ring->control->data_tail + MAX_PERF_RECORD >= ring->size;
}

bool perf_ring_take(struct perf_ring *ring, const struct arch *arch, struct perf_record *record) {
    uint64_t begin = ring->control->data_tail;
    if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == begin)
        return false;
    struct ring_cursor cursor = {ring, begin};
    struct perf_event_header header;
    uint32_t ids[4];
    take_bytes(&cursor, &header, sizeof header);
    *record = (struct perf_record){0};
    if (header.type == PERF_RECORD_SAMPLE) {
        take_bytes(&cursor, ids, WORD);
        *record = (struct perf_record){.kind = PERF_ACCESS, .time_ns = take_word(&cursor)};
        record->thread_id = (int)ids[1];
        if (cursor.position < begin + header.size) {
            record->kind = PERF_SAMPLE;
            record->count = take_word(&cursor);
            take_registers_and_stack(&cursor, arch, record);
        }
    } else if (header.type == PERF_RECORD_LOST) {
        record->kind = PERF_LOST;
    } else if (header.type == PERF_RECORD_FORK) {
        take_bytes(&cursor, ids, sizeof ids);
        *record = (struct perf_record){
            .kind = PERF_THREAD_BORN, .process_id = (int)ids[0], .thread_id = (int)ids[2]};
    }
    __atomic_store_n(&ring->control->data_tail, begin + header.size, __ATOMIC_RELEASE);
    return true;
}
