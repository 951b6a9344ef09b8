package plugin

// Incomplete is the error of a command that found nothing wrong, but could not
// look at everything. It has an exit status of its own, so that a script can
// accept it, and cannot mistake it for success.
type Incomplete string

func (i Incomplete) Error() string { return string(i) }
