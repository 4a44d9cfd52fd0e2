/** A worker thread throws this for Markdown that is refused, so that it need not load the rest of Mortise. */
export class MarkdownError extends Error {}
