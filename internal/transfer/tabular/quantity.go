package tabular

import "regexp"

const quantitySyntax = `[<>~$€£¥]? ?[-+]?[.,]?\p{Nd}[\p{Nd}\p{Zs}.,'’]*([eE][-+]?\d+)?([%％‰kKmMB千万萬亿億€]|Mio\.?)?\+?`

var quantityPattern = regexp.MustCompile(`^` + quantitySyntax + `(( - | ?– ?)` + quantitySyntax + `)?$`)

// IsQuantity reports whether text is a number as reports display it, such as 1,200, 12%, 1K, <10 or 1K – 10K.
func IsQuantity(text string) bool { return quantityPattern.MatchString(text) }
