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
	root, err := filepath.Abs(checkout)
	if err != nil {
		t.Fatal(err)
	}
	// The first block sets a module up, and each of the others is a way to run it.
	commands := blocks(t, "docs/go.md", "sh")
	setup, ways := commands[0], commands[1:]
	env := append(os.Environ(), "SBPQ="+root, "PREFIX="+t.TempDir(), "PKG_CONFIG_PATH=", "CGO_LDFLAGS=", "MAKEFLAGS=")
	run := func(program, way string) {
		shell := exec.Command("sh", "-ec", "{\n"+setup+"} >&2\n"+way)
		var log strings.Builder
		shell.Dir, shell.Env, shell.Stderr = t.TempDir(), env, &log
		if err := os.WriteFile(filepath.Join(shell.Dir, "main.go"), []byte(program), 0o644); err != nil {
			t.Fatal(err)
		}
		output, err := shell.Output()
		if err != nil {
			t.Fatalf("%v\n%s\n%s", err, &log, program)
		}
		if want := promisedOutput(program); string(output) != want {
			t.Errorf("printed\n%s\nbut promised\n%s", output, want)
		}
	}
	for _, program := range blocks(t, "docs/go.md", "go") {
		run(program, ways[0])
	}
	for _, program := range blocks(t, "README.md", "go") {
		for _, way := range ways {
			run(program, way)
		}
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
