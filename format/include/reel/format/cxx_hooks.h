/* What the hooks of C++ and the runtime share, beside hooks.h. The instrumenter pastes this file, from the first
   declaration on, into preprocessed text: so it has no directives past that point. Each hook returns 0 unless it says
   otherwise, since C++11 has no constexpr functions without a result. */
#pragma once

/* Its slots follow: the result, and then those of its variables. */
struct __reel_cxx_frame {
  const void* stack_end; /* as it began; null once a coroutine has been resumed */
  /* The calls that its caller had under way. */
  struct __reel_cxx_frame* caller;
  unsigned short flags;
  unsigned short first_note;
  unsigned short own_first_note;
  unsigned char is_suspended;
  unsigned char is_callback; /* unrecorded code may have called it, and gets its result */
  struct __reel_frame h;
};

/* Whether the process is being recorded. */
extern char __reel_on;
/* 1 while this thread's library code records, -1 while it is dark, and 0 until the runtime has met the thread. */
extern __thread signed char __reel_live __attribute__((__tls_model__("initial-exec")));
/* Set once a function of C has its hooks off. */
extern const volatile char* __reel_c_is_off;

/* Project code. `name` is 0, or says which virtual and indirect calls can lead here. The first `words` slots after the
   result have their values. Null if its hooks are off. */
struct __reel_cxx_frame* __reel_begin(void* storage, const struct __reel_module* module, unsigned function,
                                      unsigned slots, unsigned words, unsigned name) noexcept;
int __reel_end(struct __reel_cxx_frame* frame) noexcept;
/* The frame that was begun last, and has not ended. */
struct __reel_cxx_frame* __reel_top(void) noexcept;
/* A coroutine leaves the stack, until its next hook. */
int __reel_suspend(struct __reel_cxx_frame* frame) noexcept;
int __reel_step(struct __reel_cxx_frame* frame, unsigned site) noexcept;
int __reel_set(struct __reel_cxx_frame* frame, unsigned slot, unsigned long bits) noexcept;
int __reel_declare(struct __reel_cxx_frame* frame, unsigned variable, unsigned slot, const volatile void* object,
                   unsigned long size) noexcept;
/* Sets a slot to an object's address. The object is recorded if it may be a temporary that no record has shown. */
int __reel_bind(struct __reel_cxx_frame* frame, unsigned slot, const volatile void* object,
                unsigned long size) noexcept;
/* The same for an argument, whose slot is set. It has work only where the frame's `flags` say that births are hidden.
 */
int __reel_given(struct __reel_cxx_frame* frame, const volatile void* object, unsigned long size) noexcept;
/* Likewise, for the bytes of an argument that is passed by value, which may point to such temporaries. */
int __reel_passed(struct __reel_cxx_frame* frame, const volatile void* object, unsigned long size) noexcept;
/* `is_operand`: it comes before the virtual or indirect call that is expected. */
int __reel_read(const volatile void* address, unsigned long bits, unsigned size, bool is_operand) noexcept;

/* All code. */
int __reel_wrote(const volatile void* address, unsigned long size) noexcept;
/* An object has been initialised, or assigned as a whole. */
int __reel_made(const volatile void* object, unsigned long size) noexcept;
/* The same, for as many elements as the last note of a count says. */
int __reel_made_array(const volatile void* first, unsigned long element_size) noexcept;
int __reel_made_static(const volatile void* object, unsigned long size) noexcept;
int __reel_made_string(const volatile void* string) noexcept;
/* `flags` are format::CallFlags, and hold until the next step. */
int __reel_calls(unsigned flags) noexcept;
/* `kind` is a format::NoteKind. */
int __reel_note(unsigned kind, const volatile void* pointer, unsigned long size) noexcept;
/* Library code that a virtual or indirect call can lead to. */
int __reel_arrive(unsigned name) noexcept;
/* An exception of this type is on its way. The name is mangled. Returns whether that has caused a dump. */
int __reel_throws(const char* type) noexcept;
void __reel_exception(int kind, const char* type, const void* header, const void* object, const char* message) noexcept;
void __reel_output(int descriptor, const char* text, unsigned long size) noexcept;
/* Round the call of a function with described effects. */
int __reel_writing(void) noexcept;
int __reel_ran_library(void) noexcept;
