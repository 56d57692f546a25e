#include "wrapper/own_copies.h"

#include <fmt/format.h>
#include <llvm/Object/ELF.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "reel/format/checksum.h"

namespace reel::instrumenter {

using namespace llvm::ELF;
using Elf = llvm::object::ELF64LEFile;

namespace {

template <class T>
std::string_view bytesOf(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

/// The tables only grow, so each moves to the end of the file, and every index into them holds.
class Renamer {
 public:
  explicit Renamer(const Elf& elf) : elf_(elf), sections_(llvm::cantFail(elf.sections())) {
    for (const Elf::Elf_Shdr& section : sections_) {
      if (section.sh_type == SHT_SYMTAB) {
        table_ = &section;
        symbols_ = llvm::cantFail(elf.symbols(&section)).vec();
        names_ = llvm::cantFail(elf.getStringTableForSymtab(section)).str();
      } else if (section.sh_type == SHT_SYMTAB_SHNDX) {
        farTable_ = &section;
        farSections_ = llvm::cantFail(elf.getSectionContentsAsArray<Elf::Elf_Word>(section)).vec();
      }
    }
  }

  std::string apply(std::string object, const std::string& suffix) {
    for (const std::size_t index : chosen()) {
      if (symbols_[index].getBinding() != STB_LOCAL) {
        symbols_.push_back(symbols_[index]);
        if (farTable_ != nullptr) farSections_.push_back(farSections_[index]);
      }
      const std::string name = std::string(&names_[symbols_[index].st_name]) + suffix;
      symbols_[index].st_name = names_.size();
      names_.append(name.c_str(), name.size() + 1);
    }
    if (table_ == nullptr) return object;
    move(*table_, bytesOf(symbols_), object);
    move(sections_[table_->sh_link], names_, object);
    if (farTable_ != nullptr) move(*farTable_, bytesOf(farSections_), object);
    return object;
  }

 private:
  /// The symbols of the groups that define functions and nothing else, and those that name these groups.
  [[nodiscard]] std::set<std::size_t> chosen() const {
    std::multimap<std::uint32_t, std::size_t> bySection;
    for (std::size_t i = 0; i < symbols_.size(); ++i) {
      if (symbols_[i].getBinding() != STB_LOCAL)
        bySection.emplace(symbols_[i].st_shndx == SHN_XINDEX ? farSections_[i] : std::uint32_t{symbols_[i].st_shndx},
                          i);
    }
    std::set<std::size_t> all;
    for (const Elf::Elf_Shdr& group : sections_) {
      if (group.sh_type != SHT_GROUP) continue;
      std::vector<std::size_t> defined;
      for (const std::uint32_t member :
           llvm::cantFail(elf_.getSectionContentsAsArray<Elf::Elf_Word>(group)).drop_front()) {
        for (auto [next, end] = bySection.equal_range(member); next != end; ++next) defined.push_back(next->second);
      }
      const auto isCopy = [this](std::size_t i) {
        return symbols_[i].getType() == STT_FUNC && symbols_[i].getBinding() == STB_WEAK;
      };
      if (defined.empty() || !std::ranges::all_of(defined, isCopy) || symbols_[group.sh_info].getType() == STT_SECTION)
        continue;
      all.insert(defined.begin(), defined.end());
      all.insert(group.sh_info);
    }
    return all;
  }

  void move(const Elf::Elf_Shdr& section, std::string_view bytes, std::string& object) const {
    object.resize(llvm::alignTo(object.size(), sizeof(std::uint64_t)));
    Elf::Elf_Shdr moved = section;
    moved.sh_offset = object.size();
    moved.sh_size = bytes.size();
    std::memcpy(&object[reinterpret_cast<const std::uint8_t*>(&section) - elf_.base()], &moved, sizeof moved);
    object += bytes;
  }

  const Elf& elf_;
  Elf::Elf_Shdr_Range sections_;
  const Elf::Elf_Shdr* table_ = nullptr;
  const Elf::Elf_Shdr* farTable_ = nullptr;  // with over 65,000 sections
  std::vector<Elf::Elf_Sym> symbols_;
  std::vector<Elf::Elf_Word> farSections_;
  std::string names_;
};

}  // namespace

std::string withOwnCopies(std::string object, std::string_view drops) {
  if (!object.starts_with(ElfMagic)) return object;
  return Renamer(llvm::cantFail(Elf::create(object)))
      .apply(object, drops.empty() ? ".reel" : fmt::format(".reel.{}", format::checksumOf(drops)));
}

}  // namespace reel::instrumenter
