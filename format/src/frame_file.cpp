#include "frame_file.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "dump_framing.h"

namespace reel::format {
namespace {

template <class Header>
std::string_view bytesOf(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

FrameHeader fillerOf(std::uint64_t bytes) {
  const auto size = static_cast<std::uint32_t>(bytes - sizeof(FrameHeader) + FrameHeader::kIsFiller);
  return {.size = size, .checksum = size};
}

}  // namespace

FrameFile::FrameFile(int descriptor, std::optional<std::uint64_t> mostBytes)
    : descriptor_(descriptor), mostBytes_(mostBytes), head_(sizeof(FileHeader)) {
  write(std::nullopt, bytesOf(FileHeader()));
}

FrameFile::~FrameFile() { ::close(descriptor_); }

void FrameFile::add(const Entry& entry, std::string_view frame) {
  if (const auto* dropped = std::get_if<DroppedEntry>(&entry.content)) {
    losses_[entry.process].dropped = *dropped;
    return writeLoss(entry.process);
  }
  if (!mostBytes_) return write(std::nullopt, frame);
  const auto* chunk = std::get_if<ChunkEntry>(&entry.content);
  if (!makeRoom(frame.size())) return;
  const bool isSample = std::holds_alternative<SampleEntry>(entry.content);
  if (chunk == nullptr && !isSample) keptBytes_ += frame.size();
  put({.endStamp = chunk != nullptr ? chunk->endStamp : 0,
       .process = entry.process,
       .kind = chunk != nullptr ? Place::Kind::Chunk
               : isSample       ? Place::Kind::Sample
                                : Place::Kind::Other},
      frame);
  // There would be no room for it later, when a chunk has to go.
  if (std::holds_alternative<ProcessEntry>(entry.content) && makeRoom(frameOfLoss(entry.process).size()))
    put({.process = entry.process, .kind = Place::Kind::Dropped}, frameOfLoss(entry.process));
}

void FrameFile::noteDropped(std::uint32_t process, std::uint64_t lastStamp) {
  DroppedEntry& dropped = losses_[process].dropped;
  dropped.lastStamp = std::max(dropped.lastStamp, lastStamp);
  writeLoss(process);
}

std::string_view FrameFile::frameOfLoss(std::uint32_t process) {
  return encodeFrame({process, losses_[process].dropped}, UINT64_MAX - process, buffer_);
}

void FrameFile::writeLoss(std::uint32_t process) { write(losses_[process].offset, frameOfLoss(process)); }

/// One write has the frame, and the filler that covers what is left of the room.
void FrameFile::put(Place place, std::string_view frame) {
  place.offset = head_;
  place.size = frame.size();
  places_.push_back(place);
  if (place.kind == Place::Kind::Dropped) losses_[place.process].offset = head_;
  head_ += frame.size();
  if (!hasWrapped_) return write(place.offset, frame);
  room_ -= frame.size();
  write(place.offset, room_ == 0 ? frame : std::string(frame).append(bytesOf(fillerOf(room_))));
}

bool FrameFile::fits(std::uint64_t size) const { return room_ == size || room_ >= size + sizeof(FrameHeader); }

void FrameFile::skipTo(std::uint64_t offset) {
  if (room_ != 0) {
    write(head_, bytesOf(fillerOf(room_)));
    places_.push_back({head_, std::exchange(room_, 0)});
  }
  head_ = offset;
}

bool FrameFile::makeRoom(std::uint64_t size) {
  if (!hasWrapped_ && head_ + size <= mostBytes_) return true;
  // No chunk goes for what cannot fit, and the run is not all given up for tables.
  if (size + keptBytes_ > *mostBytes_ - *mostBytes_ / 4 && error_ == 0) error_ = EFBIG;
  hasWrapped_ = true;
  // The second lap has what the first has joined.
  for (std::size_t left = 2 * places_.size(); !fits(size) && left > 0 && !places_.empty() && error_ == 0; --left) {
    const Place place = places_.front();
    places_.pop_front();
    if (place.offset != head_ + room_) skipTo(place.offset);  // the end of the file
    if (place.kind == Place::Kind::Chunk) {
      hasDropped_ = true;
      ++losses_[place.process].dropped.chunks;
      noteDropped(place.process, place.endStamp);
    }
    if (place.kind <= Place::Kind::Chunk) {
      room_ += place.size;
    } else if (room_ >= place.size) {  // it moves back, lest it divide the room
      std::string frame(place.size, '\0');
      if (::pread(descriptor_, frame.data(), frame.size(), static_cast<off_t>(place.offset)) < 0) error_ = errno;
      room_ += place.size;
      put(place, frame);
    } else {
      skipTo(place.offset + place.size);
      places_.push_back(place);
    }
  }
  if (!fits(size) && error_ == 0) {
    skipTo(head_);
    error_ = EFBIG;
  }
  return error_ == 0;
}

void FrameFile::write(std::optional<std::uint64_t> offset, std::string_view bytes) {
  for (std::size_t done = 0; error_ == 0 && done < bytes.size();) {
    const std::string_view rest = bytes.substr(done);
    const ssize_t written = offset ? ::pwrite(descriptor_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
                                   : ::write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      done += written;
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
}

}  // namespace reel::format
