package direct

// Intercept lets a test see which calls a server hands to the framework.
func Intercept(s Server, wrap func(framework Server) Server) Server {
	if s, ok := s.(*server); ok {
		s.frameworkServer = wrap(s.frameworkServer)
	}
	return s
}
