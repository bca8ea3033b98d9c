package index

import "unicode/utf8"

// cutRune splits s after its first rune.
func cutRune(s string) (first, rest string) {
	_, size := utf8.DecodeRuneInString(s)
	return s[:size], s[size:]
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' }
