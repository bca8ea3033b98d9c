package console

import (
	"encoding/json/jsontext"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestFormatText_EscapesMarkupAndBidiControls(t *testing.T) {
	assert.EqualValues(t, `<bdi>&lt;/bdi&gt;a\u2069\u202eb\u2029مرحبا</bdi>`, formatText("</bdi>a\u2069\u202eb\u2029مرحبا"))
}

func TestFormatJSON_PreservesValue(t *testing.T) {
	value := jsontext.Value("{\"name\":\"a\u202eb\",\"id\":9007199254740993}")
	assert.Equal(t, "{\n  \"name\": \"a\\u202eb\",\n  \"id\": 9007199254740993\n}", formatJSON(value))
	assert.Empty(t, formatJSON(jsontext.Value("null")))
}

func TestPaginate_ReturnsEachItemOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items, size := rapid.SliceOf(rapid.Int()).Draw(t, "items"), rapid.IntRange(1, 5).Draw(t, "size")
		actual := []int{}
		for info := (pageInfo{HasNextPage: true}); info.HasNextPage; {
			page := paginate(items, info.EndCursor, size)
			require.LessOrEqual(t, len(page.Nodes), size)
			actual, info = append(actual, page.Nodes...), page.PageInfo
		}
		require.Equal(t, append([]int{}, items...), actual)
		require.Equal(t, len(items) == 0, len(paginate(items, "1000000", size).Nodes) == 0)
	})
}

func TestBuildCharts_ScalesBarsAndWeightsRate(t *testing.T) {
	charts := buildCharts([]dailyStats{{Date: "a"}, {Date: "b", Searches: 2, SearchesWithoutResults: 1}, {Date: "c", Searches: 1998, SearchesWithoutResults: 199}})
	assert.Equal(t, chart{"Sign-ups", "0", "0", "a", "c", []bar{{"a", "0", 0}, {"b", "0", 0}, {"c", "0", 0}}}, charts[0])
	assert.Equal(t, chart{"Searches", "2,000", "1,998", "a", "c", []bar{{"a", "0", 0}, {"b", "2", 1}, {"c", "1,998", 100}}}, charts[2])
	assert.Equal(t, chart{"No-result rate", "10.0%", "50.0%", "a", "c", []bar{{"a", "–", 0}, {"b", "50.0%", 100}, {"c", "10.0%", 20}}}, charts[3])
}

func TestFormatMethods_JoinsLabels(t *testing.T) {
	assert.Equal(t, "Email code + TOTP", userSession{Methods: []string{"EMAIL_CODE", "TOTP"}}.FormatMethods())
}
