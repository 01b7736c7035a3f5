"""The tools' output formats, side by side: text, JSON, Markdown, JUnit, LCOV, SARIF and HTML."""
