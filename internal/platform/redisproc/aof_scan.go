package redisproc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
)

const scanBufferSize = 64 << 10

var (
	errAOFSyntax        = errors.New("invalid syntax")
	commandStartPattern = regexp.MustCompile(`\r\n\*\d+\r\n\$\d+\r\n`)
)

// aofScan describes how much of an incremental AOF file Redis can load. validEnd <= commandOffset <= dataEnd.
type aofScan struct {
	// validEnd is the offset after the last complete command or transaction.
	validEnd int64
	// commandOffset is the offset of the first command that is incomplete or invalid.
	commandOffset int64
	// dataEnd is the file's size without its trailing zero bytes, which a power failure can leave.
	dataEnd int64
	// hasSyntaxError is false if the commands are valid up to dataEnd, where the last one may be incomplete.
	hasSyntaxError bool
}

func scanAOF(file io.ReaderAt, size int64) (scan aofScan, err error) {
	if scan.dataEnd, err = findDataEnd(file, size); err != nil {
		return scan, err
	}
	parser := aofParser{reader: bufio.NewReaderSize(io.NewSectionReader(file, 0, scan.dataEnd), scanBufferSize)}
	for inTransaction := false; ; {
		name, err := parser.readCommand()
		if scan.hasSyntaxError = errors.Is(err, errAOFSyntax); scan.hasSyntaxError || errors.Is(err, io.EOF) {
			return scan, nil
		}
		if err != nil {
			return scan, err
		}
		scan.commandOffset = parser.offset
		inTransaction = name == "multi" || inTransaction && name != "exec"
		if !inTransaction {
			scan.validEnd = parser.offset
		}
	}
}

// hasCommandsAfterFailure distinguishes a corrupt length, which makes later commands parse as part of one value,
// from an interrupted write, which is always last in the file.
func (s aofScan) hasCommandsAfterFailure(file io.ReaderAt) bool {
	return commandStartPattern.MatchReader(bufio.NewReader(io.NewSectionReader(file, s.commandOffset, s.dataEnd-s.commandOffset)))
}

func findDataEnd(file io.ReaderAt, size int64) (int64, error) {
	buffer := make([]byte, scanBufferSize)
	for end := size; end > 0; end -= scanBufferSize {
		start := max(0, end-scanBufferSize)
		block := buffer[:end-start]
		if _, err := file.ReadAt(block, start); err != nil {
			return 0, err
		}
		if data := bytes.TrimRight(block, "\x00"); len(data) > 0 {
			return start + int64(len(data)), nil
		}
	}
	return 0, nil
}

// aofParser reads RESP commands without allocating their values. Its methods return io.EOF for incomplete input.
type aofParser struct {
	reader *bufio.Reader
	offset int64
}

// readCommand returns the lowercase name of a command without arguments, and "" for any other command or an annotation.
func (p *aofParser) readCommand() (name string, err error) {
	if first, _ := p.reader.Peek(1); string(first) == "#" {
		_, err := p.readLine()
		return "", err
	}
	count, err := p.readLength('*')
	if err != nil {
		return "", err
	}
	if count == 0 {
		return "", errAOFSyntax
	}
	for range count {
		length, err := p.readLength('$')
		if err != nil {
			return "", err
		}
		if count == 1 {
			value, _ := p.reader.Peek(length) // Discard reports a short read
			name = string(bytes.ToLower(value))
		}
		if _, err := p.reader.Discard(length); err != nil {
			return "", err
		}
		p.offset += int64(length)
		if rest, err := p.readLine(); err != nil {
			return "", err
		} else if string(rest) != "\r\n" {
			return "", errAOFSyntax
		}
	}
	return name, nil
}

func (p *aofParser) readLength(prefix byte) (int, error) {
	line, err := p.readLine()
	if err != nil {
		return 0, err
	}
	length, err := strconv.Atoi(string(bytes.TrimSuffix(line[1:], []byte("\r\n"))))
	if line[0] != prefix || err != nil || length < 0 {
		return 0, errAOFSyntax
	}
	return length, nil
}

func (p *aofParser) readLine() ([]byte, error) {
	line, err := p.reader.ReadSlice('\n')
	p.offset += int64(len(line))
	if errors.Is(err, bufio.ErrBufferFull) {
		return nil, errAOFSyntax
	}
	return line, err
}
