#pragma once

enum { KERNEL_COUNT = 4 };

struct Kernel {
  const char* name;
  int (*run)(int* cells, int count);
};

extern const struct Kernel c_kernels[KERNEL_COUNT], cxx_kernels[KERNEL_COUNT];
