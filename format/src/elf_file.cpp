#include "reel/format/elf_file.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <gelf.h>

#include <span>

#include "reel/format/table_section.h"

namespace reel::format {
namespace {

std::string_view bytesOf(Elf_Scn* section) {
  const Elf_Data* data = elf_getdata(section, nullptr);
  return data != nullptr && data->d_buf != nullptr
             ? std::string_view(static_cast<const char*>(data->d_buf), data->d_size)
             : "";
}

/// The full table names the functions, and what stands for a C++ type. Of the dynamic one, only the variables matter:
/// other images can name those.
void addSymbols(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, std::vector<ImageEntry::Symbol>& symbols) {
  Elf_Data* data = elf_getdata(section, nullptr);
  const bool wantsFunctions = header.sh_type == SHT_SYMTAB;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (name == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
    using Kind = ImageEntry::Symbol::Kind;
    if (type == (wantsFunctions ? STT_FUNC : STT_OBJECT)) {
      symbols.push_back({name, symbol.st_value, wantsFunctions ? Kind::Function : Kind::Exported});
    } else if (const std::string_view text = name; text.starts_with("_ZTV") || text.starts_with(kTypeSymbolPrefix)) {
      symbols.push_back({name, symbol.st_value, Kind::Type, symbol.st_size});
    }
  }
}

std::string buildIdIn(Elf_Scn* section) {
  Elf_Data* data = elf_getdata(section, nullptr);
  GElf_Nhdr note;
  std::size_t name = 0;
  std::size_t id = 0;
  if (gelf_getnote(data, 0, &note, &name, &id) == 0) return {};
  return fmt::format("{:02x}",
                     fmt::join(std::span(static_cast<const unsigned char*>(data->d_buf) + id, note.n_descsz), ""));
}

}  // namespace

Result<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  ElfFile file;
  file.descriptor_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.descriptor_) return badInput("{}", lastError());
  elf_version(EV_CURRENT);
  file.elf_ = {elf_begin(file.descriptor_.get(), ELF_C_READ, nullptr), elf_end};
  Elf* elf = file.elf_.get();
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return badInput("{}", elf_errmsg(-1));

  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    const char* text = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (text == nullptr) continue;
    const std::string_view name = text;
    if (name == kTableSection) {
      if ((header.sh_flags & SHF_COMPRESSED) != 0 && elf_compress(section, 0, 0) < 0)
        return badInput("{}", elf_errmsg(-1));
      file.tableSection = bytesOf(section);
    } else if (name == ".note.gnu.build-id") {
      file.buildId = buildIdIn(section);
    } else if (name.starts_with(".rodata") || name == ".lrodata") {
      file.constants.push_back({header.sh_addr, bytesOf(section)});
    } else if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
      addSymbols(elf, section, header, file.symbols);
    }
  }
  return file;
}

}  // namespace reel::format
