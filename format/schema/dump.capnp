@0xe84b6f1a92c3d570;
# The entries of a dump. docs/format.md gives their framing and says what survives damage.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("reel::schema");

struct Entry {
  process @0 :UInt32;            # Process entries count from 0; the others name the one they belong to
  union {
    start @1 :Process;
    table @2 :Table;             # belongs to no process
    image @3 :Image;
    module @4 :Module;
    address @5 :Address;
    chunk @6 :Chunk;
    threadName @7 :ThreadName;
    end @8 :End;
    dropped @9 :Dropped;
    coverage @11 :Coverage;
    sample @12 :Sample;
    snapshot @13 :Snapshot;
  }
  number @10 :UInt64;            # gives the entries their order, which a full dump's frames have lost
}

struct Packed {
  size @0 :UInt32;               # bytes once unpacked
  lz4 @1 :Data;                  # one LZ4 block
}

struct Process {
  pid @0 :UInt32;
  command @1 :List(Data);
  startNs @2 :UInt64;            # the monotonic clock, which all other times use
  startOfDayNs @3 :UInt64;       # the same instant, since 1970
  parent @4 :Int32 = -1;         # the process that it was forked from; -1 after exec
  forkStamp @5 :UInt64;          # the parent's history before this stamp is also its own
}

struct Table {
  hash @0 :UInt64;
  message @1 :Packed;            # a ModuleTable
}

struct Image {
  # An executable or shared library with hooks.
  path @0 :Data;
  constants @1 :List(Constants);
  symbols @2 :List(Symbol);
  buildId @3 :Text;              # in hexadecimal
  bias @4 :UInt64;               # what loading added to the file's addresses
  isStripped @5 :Bool;           # its tables and symbols are in another file, with the same build id

  struct Constants {
    address @0 :UInt64;
    bytes @1 :Packed;
  }
  struct Symbol {
    name @0 :Text;
    address @1 :UInt64;
    kind @2 :UInt8;              # a function, a variable that other images can name, or what stands for a C++ type
    size @3 :UInt64;             # of the last kind, in bytes
  }
}

struct Module {
  hash @0 :UInt64;               # of its table
  firstFunction @1 :UInt32;      # its functions have the ids from here on
  functionCount @2 :UInt32;
}

struct Coverage {
  # What can change memory without a record. It comes before the chunks that it concerns; a later one adds to it.
  darkSince @0 :UInt64;          # the stamp from which project code may run with no hook at all; 0 for never
  hasThreads @1 :Bool;           # so a thread may be in such code, and have no chunk
  switchesOn @2 :Bool;           # hooks have been switched on again
  off @3 :List(Off);             # the functions that were off at some time
  shared @4 :List(Shared);       # memory that was shared or lent, perhaps in a part of the run that was dropped

  struct Off {
    function @0 :UInt32;         # its id
    cause @1 :UInt8;             # --off; reel ctl or reel_stop; the budget; no checks for secrets
  }
  struct Shared {
    address @0 :UInt64;
    size @1 :UInt64;
  }
}

struct Sample {
  # Times and faults are totals so far.
  timeNs @0 :UInt64;
  systemBusyNs @1 :UInt64;       # over all cores
  systemIdleNs @2 :UInt64;
  systemBytes @3 :UInt64;
  availableBytes @4 :UInt64;
  cpuNs @5 :UInt64;              # of the process
  residentBytes @6 :UInt64;      # without files and shared memory, and so without the ring
  threads @7 :List(Thread);

  struct Thread {
    tid @0 :UInt32;
    cpuNs @1 :UInt64;
    pageFaults @2 :UInt64;
  }
}

struct Snapshot {
  # A piece of the memory that the program could reach. A dump has as many as it needs.
  stamp @0 :UInt64;              # it was read after this one; all ones if after the process had ended
  isSettled @1 :Bool;            # each write that it shows has its record in the dump, or in the part that was dropped
  parts @2 :List(Part);
  bytes @3 :Packed;              # of the parts that are not hidden, one after the other
  frames @4 :List(Frame);

  struct Part {
    address @0 :UInt64;
    size @1 :UInt32;
    kind @2 :UInt8;              # any memory; in a block that code with hooks has allocated; secret
  }
  struct Frame {
    stream @0 :UInt32;
    depth @1 :UInt32;            # 1 for the outermost
    function @2 :UInt32;
    site @3 :UInt32;
    slotValues @4 :List(UInt64);
  }
}

struct Address {
  module @0 :UInt32;             # the module's firstFunction; 0 for an address in a library
  global @1 :UInt32;             # an index into the module's globals, or a format::LibraryAddress
  thread @2 :UInt32;             # 0 unless it is thread-local
  address @3 :UInt64;
  stream @4 :UInt32;             # with `sequence`, the chunk that first uses a thread-local variable
  sequence @5 :UInt32;
  firstBytes @6 :Data;           # of that variable, just then
}

struct Chunk {
  stream @0 :UInt32;             # one thread at one level of signal handling
  sequence @1 :UInt32;           # counts from 0 in each stream
  thread @2 :UInt32;             # counts from 1
  level @3 :UInt32;              # signal handlers that are running; 0 for the thread itself
  ending @4 :UInt8;              # format::ChunkEnding
  endSite @5 :UInt32;            # the check at which it ends, for ChunkEnding::AtCheck
  startStamp @6 :UInt64;
  endStamp @7 :UInt64;
  startNs @8 :UInt64;
  endNs @9 :UInt64;
  interrupts @10 :List(Interrupt);
  records @11 :Packed;
  endDepth @12 :UInt32;          # the frames that live on, for ChunkEnding::Abandoned

  struct Interrupt {
    offset @0 :UInt32;           # bytes of records that were complete when a signal handler began
    enterStamp @1 :UInt64;
    leaveStamp @2 :UInt64;       # 0 when the handler never returned
    leaveNs @3 :UInt64;
  }
}

struct ThreadName {
  thread @0 :UInt32;
  tid @1 :UInt32;
  name @2 :Data;
}

struct Dropped {
  # What a ring, a limit of size or a late start has left out of a process. It is rewritten where it stands.
  lastStamp @0 :UInt64;          # no chunk that was dropped ends after this
  chunks @1 :UInt64;             # of them, so many had been written
}

struct End {
  endNs @0 :UInt64;
  exitCode @1 :Int32 = -1;       # -1 when it did not exit, or its parent alone knows how
  signal @2 :UInt32;             # 0 when no signal is known to have ended it
  thread @3 :UInt32;             # the thread that got the signal; 0 when unknown
  hasAddress @4 :Bool;
  address @5 :UInt64;            # of the fault
  lostThreads @6 :UInt32;        # threads that found no room to record in
  chunks @7 :UInt64;             # that were written for the process
  wasKilled @8 :Bool;            # it did not exit, and only its parent knows the signal
  trigger @9 :Data;              # why this dump was taken while the process ran on; `thread` is the one concerned
  cutStamp @10 :UInt64;          # 0 unless it ran on; what follows this stamp is left out
  lostDumps @11 :UInt32;         # earlier ones that the rate limit or a failure has cost
  cpuNs @12 :UInt64;             # in all, and the most resident memory; 0 unless the collector was its parent
  peakBytes @13 :UInt64;
}
