// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "event.h"

/* What the default kernel.perf_event_mlock_kb gives any user. */
#define RING_SIZE	(512 * 1024)
#define MAX_RECORD_SIZE	(64 * 1024)

struct perf_event_attr base_attr(u32 type, u64 config, u64 period)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		.disabled = 1,
	};
}

int open_errno(struct perf_event_attr *attr)
{
	int fd = syscall(SYS_perf_event_open, attr, 0, -1, -1, 0);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

void event_open_on(struct event *event, const struct perf_event_attr *attr, pid_t pid, int cpu,
		   const struct event *leader)
{
	*event = (struct event){ .attr = *attr };

	event->fd = syscall(SYS_perf_event_open, &event->attr, pid, cpu, leader ? leader->fd : -1,
			    PERF_FLAG_FD_CLOEXEC);
	require(event->fd >= 0, "opening event %u:%#llx, precise_ip %d: %s", attr->type,
		attr->config, attr->precise_ip, strerror(errno));
	must(ioctl(event->fd, PERF_EVENT_IOC_ID, &event->id));

	event->page = must(mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE,
				MAP_SHARED, event->fd, 0));
}

void event_open(struct event *event, const struct perf_event_attr *attr)
{
	event_open_on(event, attr, 0, -1, NULL);
}

void event_close(struct event *event)
{
	must(munmap(event->page, getpagesize() + RING_SIZE));
	must(close(event->fd));
}

void event_enable(const struct event *event)
{
	must(ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0));
}

void event_disable(const struct event *event)
{
	must(ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
}

static u64 read_word(const struct event *event, unsigned int index)
{
	u64 words[2];

	require(must(read(event->fd, words, sizeof(words))) > (ssize_t)(index * sizeof(u64)),
		"the event's read_format has no word %u", index);
	return words[index];
}

u64 event_count(const struct event *event)
{
	return read_word(event, 0);
}

u64 event_lost(const struct event *event)
{
	return read_word(event, 1);
}

const struct perf_event_header *event_take_record(struct event *event)
{
	static u64 copy[MAX_RECORD_SIZE / sizeof(u64)];
	const char *ring = (const char *)event->page + event->page->data_offset;
	u64 head = __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE);
	u64 tail = event->page->data_tail;
	u64 ring_size = event->page->data_size;
	u64 offset = tail % ring_size;
	u64 size, before_end;

	if (head == tail)
		return NULL;

	size = ((const struct perf_event_header *)(ring + offset))->size;
	require(size && size % 8 == 0 && size <= head - tail, "a record claims %llu of %llu bytes",
		size, head - tail);

	before_end = size < ring_size - offset ? size : ring_size - offset;
	memcpy(copy, ring + offset, before_end);
	memcpy((char *)copy + before_end, ring, size - before_end);
	__atomic_store_n(&event->page->data_tail, tail + size, __ATOMIC_RELEASE);
	return (const void *)copy;
}

bool event_next(struct event *event, struct sample *sample)
{
	const struct perf_event_header *record;

	while ((record = event_take_record(event))) {
		const u64 *body = (const u64 *)(record + 1);

		switch (record->type) {
		case PERF_RECORD_SAMPLE:
			sample_parse(sample, &event->attr, record);
			if (event->attr.sample_type & PERF_SAMPLE_ID)
				require_eq(sample->id, event->id);
			event->samples++;
			return true;
		case PERF_RECORD_LOST:
			event->lost_in_ring += body[1];
			break;
		case PERF_RECORD_LOST_SAMPLES:
			event->lost_by_pmu += body[0];
			break;
		case PERF_RECORD_THROTTLE:
			event->throttles++;
			break;
		case PERF_RECORD_UNTHROTTLE:
			break;
		default:
			fail("unexpected record of type %u", record->type);
		}
	}
	return false;
}

void spin(u64 instructions)
{
	u64 turns = instructions / 2;

	asm volatile("1: dec %0; jnz 1b" : "+r" (turns));
}

/* Batched records reach the ring only when something drains the PEBS buffer. */
bool event_is_batched(struct event *event)
{
	struct sample sample;
	bool batched = false;

	/* A context switch drains it too, so try a few times. */
	for (unsigned int try = 0; try < 10 && !batched; try++) {
		u64 head = __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE);

		event_enable(event);
		spin(5 * event->attr.sample_period);
		batched = __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE) == head;
		event_disable(event);
		require(event_next(event, &sample), "no sample in five periods");
	}
	return batched;
}
