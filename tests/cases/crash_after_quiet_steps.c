// Steps that touch no memory are published late, but before anything that can fault.
// exit: 139
// stack crash: inner main
static int inner(int* volatile nowhere, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    if (i % 2 == 0) sum += i;
  }
  int last = sum > 10 ? sum : -1;
  return *nowhere + last;  // at crash: sum == 20; last == 20
}

int main(int argc, char** argv) { return inner(argv[argc] ? &argc : 0, 10); }
