package redisproc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Redis's default file names.
const (
	aofDirName   = "appendonlydir"
	manifestName = "appendonly.aof.manifest"
	snapshotName = "dump.rdb"
	// singleAOFName is the AOF of Redis 6. Later versions adopt it as their base file, which is how a backup is restored.
	singleAOFName = "appendonly.aof"
	// initialBaseName is the base file of the first start. It contains no keys.
	initialBaseName = "appendonly.aof.1.base.rdb"
)

var (
	manifestLinePattern = regexp.MustCompile(`(?m)^file (\S+) seq (\d+) type ([bi])\b`)
	endOffsetPattern    = regexp.MustCompile(` endoffset \d+\n$`)
	aofFileNamePattern  = regexp.MustCompile(`^appendonly\.aof(?:\.(\d+)\.([bi])(?:ase|ncr)\.(?:rdb|aof))?$`)
)

// aofFile is one part of a multi-part AOF.
type aofFile struct {
	path     string
	sequence int
	fileType string // as in the manifest: "b" for base or "i" for incremental
}

// aofFiles is a base file and the incremental files that Redis replays after it, each in ascending sequence.
type aofFiles struct {
	bases, increments []aofFile
}

func (a *aofFiles) addFile(path, sequence, fileType string) {
	file := aofFile{path: path, fileType: fileType}
	file.sequence, _ = strconv.Atoi(sequence) // the patterns match only digits
	list := &a.increments
	if fileType == "b" {
		list = &a.bases
	}
	*list = append(*list, file)
	slices.SortFunc(*list, func(x, y aofFile) int { return cmp.Compare(x.sequence, y.sequence) })
}

// readManifest returns the files that the manifest in redisDir lists.
func readManifest(redisDir string) (files aofFiles, err error) {
	text, err := os.ReadFile(filepath.Join(redisDir, aofDirName, manifestName))
	for _, match := range manifestLinePattern.FindAllStringSubmatch(string(text), -1) {
		files.addFile(filepath.Join(redisDir, aofDirName, match[1]), match[2], match[3])
	}
	return files, err
}

// listAOFFiles returns the AOF files that exist in redisDir, whether or not the manifest lists them.
func listAOFFiles(redisDir string) (files aofFiles) {
	for _, path := range globFiles(redisDir, aofDirName+"/*") {
		if match := aofFileNamePattern.FindStringSubmatch(filepath.Base(path)); match != nil {
			files.addFile(path, cmp.Or(match[1], "1"), cmp.Or(match[2], "b"))
		}
	}
	return files
}

// checkManifest returns an error if Redis would start without data that is or was stored in redisDir. Redis loads only
// the files in the manifest, and overwrites an unlisted file when it next needs that name.
func checkManifest(redisDir string) error {
	listed, err := readManifest(redisDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	existing := listAOFFiles(redisDir)
	if hasUnlistedData(listed.bases, existing.bases) || hasUnlistedData(listed.increments, existing.increments) {
		return newManifestError(redisDir, listed, existing)
	}
	switch hasBackup := fileExists(filepath.Join(redisDir, singleAOFName)); {
	// If the listed base file is missing, Redis was interrupted while it moved the backup into aofDirName.
	case hasBackup && len(listed.bases) > 0 && fileExists(listed.bases[0].path):
		return fmt.Errorf("%s has both %s and %s, and Redis would ignore the file: move %[3]s away to restore the file, or else move the file away",
			redisDir, singleAOFName, aofDirName)
	case err == nil, hasBackup:
		return nil
	case fileExists(filepath.Join(redisDir, snapshotName)):
		return fmt.Errorf("there is no AOF, and Redis would ignore %s: rename it to %s to load it", snapshotName, singleAOFName)
	case fileExists(filepath.Join(redisDir, memoryFloorName)):
		return fmt.Errorf("the AOF in %s is missing: restore a backup, or remove %s to start with no data", aofDirName, redisDir)
	}
	return nil
}

// hasUnlistedData ignores files that are older than a listed one, which a rewrite has replaced.
func hasUnlistedData(listed, existing []aofFile) bool {
	if len(listed) > 0 && listed[0].fileType == "b" {
		return false // a newer base file comes from a rewrite that was interrupted before it updated the manifest
	}
	return slices.ContainsFunc(existing, func(file aofFile) bool {
		isReplaced := len(listed) > 0 && file.sequence <= listed[len(listed)-1].sequence
		return !isReplaced && filepath.Base(file.path) != initialBaseName && getFileSize(file.path) > 0
	})
}

func newManifestError(redisDir string, listed, existing aofFiles) error {
	problem := fmt.Sprintf("the AOF manifest %s is missing or incomplete", manifestName)
	if len(listed.bases) > 0 {
		existing.bases = listed.bases
	}
	if len(existing.bases) != 1 {
		return fmt.Errorf("%s, and there are %d base files instead of one: restore a backup", problem, len(existing.bases))
	}
	var lines []string
	for _, file := range slices.Concat(existing.bases, existing.increments) {
		lines = append(lines, fmt.Sprintf("'file %s seq %d type %s'", filepath.Base(file.path), file.sequence, file.fileType))
	}
	return newRepairError(redisDir, problem, "rebuild the manifest", fmt.Sprintf(`printf '%%s\n' %s > %s`, strings.Join(lines, " "), manifestName))
}

// newRepairError describes a problem with the AOF and the shell command that repairs it.
func newRepairError(redisDir, problem, effect, command string) error {
	return fmt.Errorf("%s. Restore a backup, or copy %s and then run this in it to %s:\n    %s",
		problem, filepath.Join(redisDir, aofDirName), effect, command)
}

// clearEndOffset lets Redis 8 start on a full disk. It records a replication offset in the manifest's last line at
// shutdown, and exits at the next start unless it can write a new manifest without it. Overwriting the field with spaces
// needs no new block.
func clearEndOffset(redisDir string) error {
	file, err := os.OpenFile(filepath.Join(redisDir, aofDirName, manifestName), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	field := endOffsetPattern.FindIndex(text)
	if err != nil || field == nil {
		return err
	}
	_, err = file.WriteAt(bytes.Repeat([]byte(" "), field[1]-field[0]-len("\n")), int64(field[0]))
	return errors.Join(err, file.Sync())
}
