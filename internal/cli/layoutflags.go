package cli

import "github.com/foyer/foyer/internal/transfer/tabular"

// layoutFlags describe a file whose layout cannot be detected.
type layoutFlags struct {
	Delimiter delimiterFlag `env:"-" placeholder:"NAME" help:"tab, comma, semicolon, pipe, space (any run of white space), or one character. Default: detected."`
	Columns   []string      `env:"-" placeholder:"LIST" help:"The column at each position, with - to ignore one, as in --columns=-,text,weight; or by header name or JSON key, as in --columns=weight=Clicks (weight=- for none)."`
}

func (f layoutFlags) toOptions(format tabular.Format, encoding string) tabular.Options {
	return tabular.Options{Format: format, Encoding: encoding, Delimiter: byte(f.Delimiter), Mapping: f.Columns}
}

type delimiterFlag byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *delimiterFlag) UnmarshalText(text []byte) error {
	delimiter, err := tabular.ParseDelimiter(string(text))
	*d = delimiterFlag(delimiter)
	return err
}
