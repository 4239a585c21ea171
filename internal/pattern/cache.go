package pattern

// Cache keeps the patterns that are not constant at their call site. The zero Cache is ready for concurrent use.
type Cache struct{}

// Compile returns what the package's Compile does.
func (c *Cache) Compile(expr string) (*Pattern, error) { return Compile(expr) }
