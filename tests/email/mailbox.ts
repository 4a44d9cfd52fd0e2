import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { until } from '../support/app.ts';

const AUTH = { user: 'mailer', pass: 'smtp-secret' };

const unquote = (body) =>
  body.replace(/=\r\n/g, '').replace(/(=[0-9A-F]{2})+/g, (bytes) => decodeURIComponent(bytes.replaceAll('=', '%')));

/** Runs an SMTP server on loopback. It wants a password, and refuses recipients at refused.example. */
export async function startMailbox() {
  const messages = [];
  async function receive(stream, { rcptTo }) {
    const [head, ...body] = (await text(stream)).split('\r\n\r\n');
    await mailbox.beforeAccepting();
    messages.push({ to: rcptTo.map(({ address }) => address), head, body: unquote(body.join('\n\n')) });
  }
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ username, password }, _session, done) =>
      username === AUTH.user && password === AUTH.pass ? done(null, { user: username }) : done(new Error('Wrong')),
    onRcptTo: ({ address }, _session, done) => done(address.endsWith('@refused.example') ? new Error('Unknown') : null),
    onData: (stream, { envelope }, done) => void receive(stream, envelope).then(() => done()),
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const mailbox = {
    messages,
    beforeAccepting: async () => {},
    /** The email plugin's config for this server. */
    config: {
      provider: 'smtp',
      providerOptions: { host: '127.0.0.1', port: server.server.address().port, auth: AUTH },
      settings: { defaultFrom: 'Site <site@example.com>', defaultReplyTo: 'help@example.com' },
    },
    /** Waits for the oldest unread message, and removes it. */
    next: () => until(() => messages.shift()),
    close: () => new Promise((resolve) => server.close(resolve)),
  };
  return mailbox;
}
