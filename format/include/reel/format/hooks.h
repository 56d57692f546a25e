/* What hooks and the runtime share. The instrumenter pastes this file, from the first declaration on, into
   preprocessed C89, and the runtime includes it as C++: so it has no directives or line comments past that point. */
#pragma once

/* A hooked function's shadow frame, on the machine stack. Its slots follow: first an address and a size for each
   object in scope, then a copy of each other local. The runtime copies frames into keyframes. */
struct __reel_frame {
  struct __reel_frame* parent; /* with bit 0 set, the parent is in no keyframe of this chunk yet */
  unsigned function;
  unsigned depth; /* 0 until a keyframe has counted it */
  unsigned site;
  unsigned check;
};

/* Where one thread writes, in memory shared with the collector. Bytes before `cursor` are complete. */
struct __reel_stream {
  unsigned char* cursor;
  unsigned char* limit; /* null while a call or a return is one that replay does not expect */
  struct __reel_frame* top;
  const char* deep; /* a frame below this address gives itself up for a tail call */
};

/* Runs the effects of a library function that is called through a pointer. */
struct __reel_described {
  void (*function)(void);
  void (*effects)(int after, unsigned long* arguments, unsigned long result, unsigned long* old);
};

struct __reel_module {
  const volatile unsigned* ids; /* per function: its id above Tag::Enter, or 0 while its hooks are off */
  unsigned long hash;
  unsigned encoding;
  unsigned functions;
  unsigned globals;
  unsigned described_count;
  const volatile void* const* addresses; /* per global; null where __reel_locate tells it later */
  const struct __reel_described* described;
  unsigned first_function;
  unsigned flags;         /* format::ModuleFlags */
  const unsigned* pinned; /* the functions that are never switched off, and then ~0 */
};

extern __thread struct __reel_stream* __reel_current __attribute__((__tls_model__("initial-exec")));
/* All functions in __reel_described lie in this span of addresses. */
extern unsigned long __reel_described_low, __reel_described_span;

void __reel_register(struct __reel_module* module, int argc, char** argv, char** environment);
void __reel_unregister(struct __reel_module* module);
void __reel_locate(struct __reel_module* module, unsigned global, const volatile void* address,
                   unsigned long thread_local_size) __attribute__((__cold__));

/* Each of these leaves the current stream with room for kSlackBytes. */
unsigned __reel_enter(unsigned id) __attribute__((__cold__)); /* returns the word that the entry writes */
/* These two record `count` words, which replay cannot take from the other side of the call. */
unsigned __reel_enter_with(unsigned id, int count, ...) __attribute__((__cold__));
void __reel_resume_with(struct __reel_frame* frame, int count, ...) __attribute__((__cold__));
void __reel_check(void) __attribute__((__cold__));
/* True if the cursor is still at `before`: then the callee was unrecorded code. */
int __reel_resume(struct __reel_frame* frame, const unsigned char* before) __attribute__((__cold__));
/* After each return from setjmp or its like, which was called at `site`. */
void __reel_landed(struct __reel_stream* stream, struct __reel_frame* frame, unsigned site, int result);

/* Effects, for the time while a call is under way. A null pointer or a size below 1 means that there is none. */
void __reel_returned(void);
void __reel_writes(const volatile void* pointer, long size);
void __reel_writes_string(const volatile void* pointer);
void __reel_writes_line(const volatile void* pointer, long capacity);
void __reel_may_write(const volatile void* pointer, long size);
void __reel_fills(const volatile void* pointer, long size, int byte);
void __reel_changes(const volatile void* pointer, long size);
void __reel_provides(const volatile void* pointer, long size);
void __reel_provides_string(const volatile void* pointer);
void __reel_provides_addresses(const volatile void* list);
void __reel_sets_option_flags(const volatile void* options);
void __reel_may_write_rest(long size, const unsigned long* arguments, long count);
void __reel_scatters(const volatile void* vectors, long count, long size);
void __reel_scans(const volatile void* format, long assigned, const unsigned long* arguments, long count);
void __reel_allocates(const volatile void* pointer, long size);
void __reel_allocates_string(const volatile void* pointer);
void __reel_reallocates(const volatile void* pointer, long size, const volatile void* old);
void __reel_reads_into_block(const volatile void* pointer, long size, const volatile void* old);
void __reel_frees(const volatile void* pointer);
void __reel_unmaps(const volatile void* pointer, long size);
void __reel_shares(const volatile void* pointer, long size);
void __reel_shares_segment(const volatile void* pointer, int id);
void __reel_keeps(const volatile void* pointer);
void __reel_lends(const volatile void* pointer, long size);
void __reel_lends_for_good(const volatile void* pointer, long size);
void __reel_awaits(const volatile void* pointer, long size);
void __reel_ends(void);
void __reel_reclaims(const volatile void* pointer, long size);
void __reel_names_thread(unsigned long thread, const volatile void* name);
void __reel_leaves_stack(void);
void __reel_unloads(void);
void __reel_stamp(void);
void __reel_order(void);
/* The same two, before a call in which the thread may sleep. */
void __reel_rest(void);
void __reel_order_and_rest(void);
void __reel_atomic_begin(const volatile void* pointer, long size);
void __reel_atomic_end(const volatile void* pointer, long size);
void __reel_indirect(void (*function)(void), int after, unsigned long* arguments, unsigned long result,
                     unsigned long* old);
unsigned long __reel_length(const volatile void* string);

/* Secrets. Of these, only the last three write records. */
extern char __reel_has_secrets;
/* In each `stride` bytes of the object, `size` bytes from `offset` on are secret. `kind` is a format::SecretKind. */
int __reel_mark(const volatile void* object, unsigned long object_size, unsigned long stride, unsigned long offset,
                unsigned long size, unsigned kind);
/* A new variable is here. */
void __reel_unmark(const volatile void* object, unsigned long size);
/* A new variable has what was on the stack before it, which no snapshot may take. */
void __reel_unset(const volatile void* object, unsigned long size);
/* Whether the program's own read or write must go unrecorded. */
int __reel_hides(const volatile void* pointer, unsigned long size);
void __reel_spreads(const volatile void* to, const volatile void* from, long size);
/* While it is on, library calls write only secrets. */
void __reel_hiding(int is_on);
/* Says that a global has been marked. */
void __reel_marked(const volatile void* object, unsigned long size);
/* Round a secret function. `frame` is its highest address on the stack. */
void* __reel_mute(void* frame);
void __reel_unmute(void** muted);
