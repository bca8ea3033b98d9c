package main

import "regexp"

// The exceptions cover what no rule can derive from the source data.

// charsWithUnfoldedReading lists the characters whose default reading differs from that of
// their folded form: 乾 is qian, but folds to 干, which is gan.
const charsWithUnfoldedReading = "乾著瞭蔔縴籲蔘彿"

// colloquialReadings are frequent in speech, but occur in no word of the lists.
var colloquialReadings = map[rune]string{'这': "zhei", '那': "nei", '哪': "nei", '熟': "shou"}

// extraWords are missing from the lists.
var extraWords = map[string]string{
	"还钱": "huan qian", "还书": "huan shu", "长高": "zhang gao", "重签": "chong qian", "朴树": "pu shu", "豆干": "dou gan",
}

// excludedWordPattern matches the words whose listed reading is wrong, but has no conflict that
// would correct it. 干坤 is a wrong simplification of 乾坤.
var excludedWordPattern = regexp.MustCompile(`干坤|^(种姓|广渠门)$`)

// defaultFirstPattern matches the words whose listed reading is less frequent in text than the
// default readings of their characters, as 端的 duan di is in 客户端的. It becomes their second reading.
var defaultFirstPattern = regexp.MustCompile(`血|^(罢了|一行|人行|大都|端的)$`)
