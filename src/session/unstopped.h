/* The stack of a thread that is not stopped, because it may be in a system call. */
#pragma once

#include "target/process/perf_events.h"
#include "unwind/capture.h"

/* Copies the thread's used stack as it is now. The copy has no buffer if that fails. */
void copy_used_stack(const struct view *view, struct captured_thread *thread, struct arena *arena);

/* Above them lie the thread's own variables, which its native code may change. */
struct range java_frames_in(const struct view *view, uint64_t anchor_sp, const struct span *copy);

/*
 * Whether its Java frames stood behind its anchor while they were copied, whatever its native code
 * did. Its record must have been read before the copy.
 */
bool java_frames_stood_still(const struct view *view, const struct captured_thread *thread);

/* Whether a sample has the return addresses of those Java frames, as far as it reaches. */
bool shows_same_calls(const struct view *view, const struct captured_thread *thread,
                      const struct span *sampled);

/* Lays a sample over a Java thread's copy, whose older frames are known to be the sample's. */
bool overlay_sample(struct captured_thread *thread, const struct perf_record *sample);

/*
 * Makes a sample the thread's registers and stack. If its Java frames stood still in its copy,
 * they serve where the sample shows the same. False if the sample then lacks older frames.
 */
bool adopt_sample(const struct view *view, struct captured_thread *thread, bool stood_still,
                  const struct perf_record *sample, struct arena *arena);

/*
 * After capture_take, captures one by one the threads that were left running or have woken.
 * False if one is no longer where the rest of the capture has it, or is back in Java code.
 */
bool capture_unstopped(struct capture *capture, struct view *view, unsigned timeout_ms);
