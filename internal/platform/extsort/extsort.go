// Package extsort sorts more strings than fit in memory, through a temporary file.
package extsort

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
)

// itemOverheadBytes is the size of a string header.
const itemOverheadBytes = 16

// Sorter is an external merge sort whose memory is bounded in bytes, not in items.
type Sorter struct {
	maxBufferBytes int
	buffer         []string
	bufferBytes    int
	file           *os.File // nil until the buffer first overflows
	fileBytes      int64
	runs           []*run
}

// A run is a sorted section of the file, in which each item follows its length.
type run struct {
	reader *bufio.Reader
	head   string
}

// New returns a Sorter that buffers about maxBufferBytes. The caller must close it.
func New(maxBufferBytes int) *Sorter { return &Sorter{maxBufferBytes: maxBufferBytes} }

// Add adds item. It must not be called after Sorted.
func (s *Sorter) Add(item string) error {
	s.buffer = append(s.buffer, item)
	if s.bufferBytes += len(item) + itemOverheadBytes; s.bufferBytes < s.maxBufferBytes {
		return nil
	}
	return s.writeRun()
}

func (s *Sorter) writeRun() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "foyer-sort-"); err != nil {
			return fmt.Errorf("create a temporary file (TMPDIR sets its directory): %w", err)
		}
		_ = os.Remove(s.file.Name()) // Where an open file can be unlinked, not even a crash leaves it behind.
	}
	slices.Sort(s.buffer)
	writer, start := bufio.NewWriter(s.file), s.fileBytes
	for _, item := range s.buffer {
		encoded := append(binary.AppendUvarint(writer.AvailableBuffer(), uint64(len(item))), item...)
		_, _ = writer.Write(encoded) // Flush returns the error.
		s.fileBytes += int64(len(encoded))
	}
	if err := writer.Flush(); err != nil {
		return fmt.Errorf("write a temporary file (TMPDIR sets its directory): %w", err)
	}
	s.runs = append(s.runs, &run{reader: bufio.NewReader(io.NewSectionReader(s.file, start, s.fileBytes-start))})
	clear(s.buffer)
	s.buffer, s.bufferBytes = s.buffer[:0], 0
	return nil
}

// Sorted yields the items in ascending order, once. It stops after an error.
func (s *Sorter) Sorted() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if s.file != nil {
			if err := s.mergeRuns(func(item string) bool { return yield(item, nil) }); err != nil {
				yield("", err)
			}
			return
		}
		slices.Sort(s.buffer)
		for _, item := range s.buffer {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func (s *Sorter) mergeRuns(yield func(string) bool) error {
	err := s.writeRun()
	var queue []*run // by descending head
	advance := func(r *run) error {
		length, err := binary.ReadUvarint(r.reader)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		item := make([]byte, length)
		_, err = io.ReadFull(r.reader, item)
		r.head = string(item)
		i, _ := slices.BinarySearchFunc(queue, r, func(a, b *run) int { return strings.Compare(b.head, a.head) })
		queue = slices.Insert(queue, i, r)
		return err
	}
	for _, r := range s.runs {
		err = errors.Join(err, advance(r))
	}
	for err == nil && len(queue) > 0 {
		r := queue[len(queue)-1]
		if queue = queue[:len(queue)-1]; !yield(r.head) {
			break
		}
		err = advance(r)
	}
	return err
}

// Close deletes the temporary file.
func (s *Sorter) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
