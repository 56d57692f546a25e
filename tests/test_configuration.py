"""Effects that users describe in reel.toml."""
import re
import unittest

from harness import COMPILERS, REEL_CC, ROOT, ReelTest, ask, run

INFLATES = """
    #include <string.h>
    #include <zlib.h>
    int main(void) {
        static const unsigned char packed[] = {0x78, 0x9c, 0xcb, 0x48, 0xcd, 0xc9, 0xc9, 0x07, 0, 0x06, 0x2c, 0x02, 0x15};
        char text[8] = "-------";
        z_stream stream = {.next_in = (Bytef *)packed, .avail_in = sizeof packed};
        inflateInit(&stream);
        stream.next_out = (Bytef *)text;
        stream.avail_out = sizeof text;
        int status = inflate(&stream, Z_FINISH);
        inflateEnd(&stream);
        return status != Z_STREAM_END || stream.total_out != 5 || text[4] != 'o';
    }
"""


class Configuration(ReelTest):
    def test_the_documented_example_makes_zlib_exact(self):
        self.record(self.build(INFLATES, "-lz"))
        self.assertRegex(self.values("main.c:11", "text")[0], '"-------" <stale')
        example = re.search(r"```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S)[1]
        self.write("reel.toml", "").write_bytes(b"\xef\xbb\xbf" + example.replace("\n", "\r\n").encode())
        for cc in COMPILERS:
            self.assertEqual(self.record(self.build(INFLATES, "-lz", cc=cc)).status, 0)
            self.assertEqual(self.values("main.c:12", "text", "stream.avail_out"), ['"hello--"', "3"])
            verdict = ask("verify", self.dump)
            self.assertEqual(verdict["exact"], verdict["reads"])

    def test_a_mistake_gets_its_file_line_and_cause(self):
        source = self.write("deep/down/main.c", INFLATES)
        mistakes = {
            'inflate = ["writes($1"]': "parentheses",
            'inflate = ["scribbles($1)"]': "'scribbles' is not an effect",
            'inflate = ["writes($1, 2, 3)"]': "takes 1 or 2 operands",
            'inflate = ["writes($first)"]': "neither \\$result nor an argument",
            'inflate = ["writes($3)"]': "has only 2",
            'inflate = ["writes($1->next_ou, 1)"]': "next_ou",
            'inflate = "writes($1)"': "must be a list",
            'inflate = [writes]': "Error while parsing",
            "[efects]": "'efects' is not a known table",
        }
        for line, cause in mistakes.items():
            with self.subTest(line):
                self.write("reel.toml", f"# zlib\n[effects]\n{line}\n")
                built = run(REEL_CC, "-c", source, cwd=self.folder)
                self.assertEqual(built.status, 1)
                self.assertRegex(built.err, f"^{self.folder}/reel.toml:3: error: .*{cause}")

    def test_a_configuration_can_be_named(self):
        built = run(REEL_CC, "-c", self.write("main.c", INFLATES), cwd=self.folder, REEL_CONFIG="absent.toml")
        self.assertRegex(built.err, "absent.toml: error: cannot read it: No such file")


if __name__ == "__main__":
    unittest.main()
