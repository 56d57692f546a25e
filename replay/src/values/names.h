#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "values/view.h"

namespace reel::replay {

/// What names mean in one frame of one thread.
class Names {
 public:
  /// Without a frame, only globals have a meaning.
  Names(Engine& engine, const FrameState* frame, std::uint32_t thread, std::span<const NamedValue> extras = {})
      : engine_(engine), frame_(frame), thread_(thread), extras_(extras) {}

  [[nodiscard]] std::vector<NamedValue> arguments() const;
  [[nodiscard]] std::vector<NamedValue> locals() const;
  [[nodiscard]] std::vector<NamedValue> globals() const;

  /// In scope or not.
  [[nodiscard]] Value local(const format::Variable& variable) const;
  /// One of the extras, a variable in scope, or a member of *this.
  [[nodiscard]] std::optional<Value> findLocal(View& view, std::string_view name) const;
  /// A variable, enumerator or function. Throws UnknownName, with the names that are most like it.
  [[nodiscard]] Value findGlobal(std::string_view name) const;
  /// Null if the name is no type's, or a variable hides it.
  [[nodiscard]] const Type* findType(std::string_view name) const;

 private:
  [[nodiscard]] const Module* ownModule() const { return frame_ != nullptr ? frame_->function->module : nullptr; }
  [[nodiscard]] const format::Variable* inScope(std::string_view name) const;
  /// An element of a pack, in an instance whose pack is shorter.
  [[nodiscard]] bool isAbsent(const format::Variable& variable) const;
  [[nodiscard]] Value global(const Module& module, std::uint32_t index) const;
  [[nodiscard]] std::optional<Value> findIn(const Module& module, std::string_view name) const;
  [[nodiscard]] std::optional<Value> findElsewhere(std::string_view name) const;
  [[nodiscard]] std::string whyMissing(std::string_view name) const;

  Engine& engine_;
  const FrameState* frame_;
  std::uint32_t thread_;
  std::span<const NamedValue> extras_;
};

}  // namespace reel::replay
