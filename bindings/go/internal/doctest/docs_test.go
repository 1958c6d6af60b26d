// Package doctest runs the Go in the README and in docs/go.md as a reader would: in a module of its
// own, set up by the commands of docs/go.md.
package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const checkout = "../../../.."

var fence = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

// blocks returns a page's code in one language.
func blocks(t *testing.T, page, language string) (code []string) {
	text, err := os.ReadFile(filepath.Join(checkout, page))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range fence.FindAllStringSubmatch(string(text), -1) {
		if match[1] == language {
			code = append(code, match[2])
		}
	}
	if len(code) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return code
}

func TestPrograms(t *testing.T) {
	prefix := os.Getenv("SBPQ_PREFIX")
	if prefix == "" {
		t.Skip("needs the checkout: run `make test` in bindings/go")
	}
	root, err := filepath.Abs(checkout)
	if err != nil {
		t.Fatal(err)
	}
	setup := strings.Join(blocks(t, "docs/go.md", "sh"), "")
	for _, page := range []string{"docs/go.md", "README.md"} {
		t.Run(page, func(t *testing.T) {
			for _, program := range blocks(t, page, "go") {
				module := t.TempDir()
				if err := os.WriteFile(filepath.Join(module, "main.go"), []byte(program), 0o644); err != nil {
					t.Fatal(err)
				}
				shell := exec.Command("sh", "-ec", setup)
				shell.Dir = module
				shell.Env = append(os.Environ(), "SBPQ="+root, "PREFIX="+prefix, "PKG_CONFIG_PATH=", "CGO_LDFLAGS=", "MAKEFLAGS=")
				output, err := shell.CombinedOutput()
				if err != nil {
					t.Fatalf("%v\n%s\n%s", err, output, program)
				}
				if want := promisedOutput(program); !strings.HasSuffix(string(output), want) {
					t.Errorf("printed\n%s\nbut promised\n%s", output, want)
				}
			}
		})
	}
}

// promisedOutput reads comments such as `// prints "a", "b"`, which promise one line each.
func promisedOutput(program string) (lines string) {
	for _, comment := range regexp.MustCompile(`// prints .*`).FindAllString(program, -1) {
		for _, quoted := range regexp.MustCompile(`"(.*?)"`).FindAllStringSubmatch(comment, -1) {
			lines += quoted[1] + "\n"
		}
	}
	return lines
}
