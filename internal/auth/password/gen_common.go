//go:build ignore

// This program generates common.txt: the common passwords that have at least MinLength characters.
package main

import (
	"encoding/json"
	"log"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/tools/npm"
)

const packageSpec = "@zxcvbn-ts/language-common@4.2.0"

func main() {
	if err := writeBlocklist(); err != nil {
		log.Fatal(err)
	}
}

func writeBlocklist() error {
	files := map[string]string{}
	if err := npm.Fetch(packageSpec, files); err != nil {
		return err
	}
	var passwords, blocklist []string
	if err := json.Unmarshal([]byte(files["src/passwords.json"]), &passwords); err != nil {
		return err
	}
	for _, p := range passwords {
		if utf8.RuneCountInString(p) >= password.MinLength {
			blocklist = append(blocklist, strings.ToLower(p))
		}
	}
	slices.Sort(blocklist)
	return os.WriteFile("common.txt", []byte(strings.Join(slices.Compact(blocklist), "\n")+"\n"), 0o644)
}
