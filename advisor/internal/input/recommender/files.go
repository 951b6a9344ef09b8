package recommender

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// maxFileBytes is over four times a full bundle of public authorities.
const maxFileBytes = 1 << 20

// certFiles reads PEM files. It reads them anew for each call, so a renewed
// certificate is used at once.
type certFiles struct{ allowedDirs []string }

// read returns the file that a WPA names in field or, where it names none, the
// one that the operator gave to flag. With neither it returns "".
func (c certFiles) read(field, fromWPA, flag, fromOperator string) (string, error) {
	switch {
	case fromWPA != "" && fromWPA != fromOperator:
		content, err := c.readAllowed(filepath.Clean(fromWPA))
		if err != nil {
			return "", fmt.Errorf("tlsConfig.%s %.200q: %w", field, fromWPA, err)
		}
		return content, nil
	case fromOperator != "":
		content, err := readRegular(os.DirFS(filepath.Dir(fromOperator)), filepath.Base(fromOperator))
		if err != nil {
			return "", fmt.Errorf("--%s %q: %w", flag, fromOperator, err)
		}
		return content, nil
	}
	return "", nil
}

func (c certFiles) readAllowed(path string) (string, error) {
	// The refusal does not depend on the disk, so it does not tell which files exist.
	err := fmt.Errorf("not in an allowed folder; Tidemark's operator can allow one with --%s", allowedCertDirFlag)
	for _, dir := range c.allowedDirs {
		name, relErr := filepath.Rel(dir, path)
		if relErr != nil || !filepath.IsLocal(name) {
			continue
		}
		var content string
		if content, err = readInside(dir, name); err == nil {
			return content, nil
		}
	}
	return "", err
}

// readInside follows the relative links that a mounted Secret is made of, and
// none that leaves dir.
func readInside(dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", fmt.Errorf("--%s: %w", allowedCertDirFlag, err)
	}
	defer root.Close()
	return readRegular(root.FS(), filepath.ToSlash(name))
}

func readRegular(dir fs.FS, name string) (string, error) {
	info, err := fs.Stat(dir, name)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular(): // opening a pipe would block
		return "", errors.New("not a regular file")
	case info.Size() == 0:
		return "", errors.New("the file is empty")
	case info.Size() > maxFileBytes:
		return "", fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
	}
	content, err := fs.ReadFile(dir, name)
	return string(content), err
}
