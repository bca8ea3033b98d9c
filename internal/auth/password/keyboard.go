package password

// A keyOffset is the position of a key, or the displacement between two keys.
type keyOffset struct{ row, column int }

func (o keyOffset) subtract(other keyOffset) keyOffset {
	return keyOffset{o.row - other.row, o.column - other.column}
}

// keyboard maps a character to the position of its key.
type keyboard map[rune]keyOffset

var keyboards = []keyboard{
	// US QWERTY, unshifted and shifted
	newKeyboard([]string{"1234567890-=", "qwertyuiop[]", "asdfghjkl;'", "zxcvbnm,./"}, []string{"!@#$%^&*()_+", "qwertyuiop{}", `asdfghjkl:"`, "zxcvbnm<>?"}),
	// The numeric keypad. A phone keypad is its mirror image, so it has the same adjacency.
	newKeyboard([]string{"789", "456", "123", "0"}),
}

// newKeyboard builds a keyboard from layers, each a list of rows of ASCII characters.
// Characters at the same row and column of different layers share a key.
func newKeyboard(layers ...[]string) keyboard {
	k := keyboard{}
	for _, layer := range layers {
		for row, keys := range layer {
			for column, char := range keys {
				k[char] = keyOffset{row, column}
			}
		}
	}
	return k
}

// getStep returns the step between the keys of two characters, and whether
// they are the same key or neighbours in a row or column.
func (k keyboard) getStep(from, to rune) (step keyOffset, isAdjacent bool) {
	fromKey, hasFrom := k[from]
	toKey, hasTo := k[to]
	step = toKey.subtract(fromKey)
	return step, hasFrom && hasTo && step.row*step.row+step.column*step.column <= 1
}
