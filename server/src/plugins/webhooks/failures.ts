import { STATUS_CODES } from 'node:http';

const CAUSES: [codes: RegExp, words: string][] = [
  [/^(ENOTFOUND|EAI_)/, 'The host name in the address was not found.'],
  [/^ECONNREFUSED$/, 'The receiver refused the connection. Check the port, and that it is running.'],
  [/^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_CLOSED)$/, 'The receiver closed the connection without an answer.'],
  [/^E(HOST|NET)UNREACH$/, 'The receiver cannot be reached from this server.'],
  [/TIMEOUT|TIMEDOUT|^TimeoutError$|due to timeout/, 'The receiver did not answer in time.'],
  [/^CERT_HAS_EXPIRED$/, "The receiver's certificate has expired."],
  [/^ERR_TLS_CERT_ALTNAME_INVALID$/, "The receiver's certificate is for another host name."],
  [/CERT|SIGNATURE/, "The receiver's certificate is not trusted."],
  [/SSL|TLS|^EPROTO$/, 'A secure connection could not be made. Check that the receiver uses https.'],
  [/^(HPE_|HTTPParserError|UND_ERR_HEADERS_OVERFLOW)/, "The receiver's answer was not valid HTTP."],
  [/^bad port$/, 'The port in the address is reserved for another protocol. Use a different one.'],
  [
    /^UND_ERR_(INVALID_ARG|NOT_SUPPORTED|REQ_CONTENT)/,
    "One of the webhook's headers cannot be set by hand. Remove it.",
  ],
];

/** Says in plain words what an error code of the network means. */
export const describeCode = (code: string): string =>
  CAUSES.find(([codes]) => codes.test(code))?.[1] ?? 'The message could not be sent to the receiver.';

export function describeError(error: unknown): string {
  const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
  return describeCode(cause?.code ?? (cause?.name === 'Error' ? cause.message : (cause?.name ?? name)));
}

export function describeStatus(status: number): string {
  const answer = `The receiver answered ${status}${STATUS_CODES[status] ? ` (${STATUS_CODES[status]})` : ''}.`;
  return status < 400 ? `${answer} Redirects are not followed, so give the final address.` : answer;
}
