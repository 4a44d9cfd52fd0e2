import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { isPublicAddress } from '../../server/src/shared/outbound/addresses.ts';
import { listen } from './loopback.ts';
import { image, startSite } from './site.ts';

// These are only classified. Nothing connects to them.
describe('isPublicAddress', () => {
  const special = `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.0.9 168.63.129.16 169.254.169.254
    172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 198.51.100.1 203.0.113.1 224.0.0.1
    240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a00:1 ::ffff:0:a00:1 64:ff9b::a00:1
    64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1
    0x7f.1 2130706433 example.com`;

  test.each(special.split(/\s+/))('refuses %s', (address) => expect(isPublicAddress(address)).toBe(false));
  test.each(['8.8.8.8', '100.128.0.1', '172.32.0.1', '2606:4700::1111'])('accepts %s', (address) =>
    expect(isPublicAddress(address)).toBe(true),
  );
});

describe('media_upload from a URL', () => {
  let site, call, listed, unlisted;
  beforeAll(async () => {
    const png = await image(40, 30).png().toBuffer();
    unlisted = await listen((_request, response) => response.end('internal'));
    listed = await listen((request, response) => {
      const { pathname, searchParams } = new URL(request.url, 'http://server');
      const redirect = (location) => response.writeHead(302, { location }).end();
      const routes = {
        '/red%20dot.png': () => response.end(png),
        '/get.php': () => response.writeHead(200, { 'content-type': 'text/csv; charset=utf-8' }).end('a,b'),
        '/go': () => redirect(searchParams.get('to')),
        '/loop': () => redirect('/loop'),
        '/announced': () => response.writeHead(200, { 'content-length': 5000 }).write('x'),
        '/endless': () => response.write(Buffer.alloc(5000)),
        '/stalled': () => response.write('x'),
        '/cut': () => response.writeHead(200, { 'content-length': 50 }).write('x', () => response.destroy()),
      };
      (routes[pathname] ?? (() => response.writeHead(404).end()))();
    });
    site = await startSite({ config: { download: { allowedHosts: [listed.host], sizeLimit: 4000, timeoutMs: 2000 } } });
    ({ call } = await site.agent());
  });
  afterAll(async () => {
    await site.stop();
    listed.close();
    unlisted.close();
  });

  test('follows redirects on a listed host, and names the file after its URL', async () => {
    expect((await call('upload', { url: `${listed.url}/go?to=/red%2520dot.png` })).data).toMatchObject({
      name: 'red dot.png',
      width: 40,
    });
    expect((await call('upload', { url: `${listed.url}/get.php`, name: 'Prices' })).data).toMatchObject({
      name: 'Prices',
      mime: 'text/csv',
      ext: '.csv',
    });
  });

  test('never connects to a loopback server that is not listed, however it is spelt or reached', async () => {
    for (const host of ['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]']) {
      const url = `http://${host}:${unlisted.port}/`;
      await expect(call('upload', { url })).rejects.toThrow('no public address');
      await expect(call('upload', { url: `${listed.url}/go?to=${encodeURIComponent(url)}` })).rejects.toThrow(
        'no public address',
      );
    }
    expect(unlisted.connections).toBe(0);
  });

  test('takes only http and https', async () => {
    const url = `file://${site.app.dir}/package.json`;
    await expect(call('upload', { url })).rejects.toThrow('http or https');
    await expect(call('upload', { url: `${listed.url}/go?to=${url}` })).rejects.toThrow('http or https');
  });

  test.each([
    ['/loop', 'redirects more than 5'],
    ['/announced', 'size limit'],
    ['/endless', 'size limit'],
    ['/stalled', 'more than 2000 ms'],
    ['/cut', 'could not be downloaded'],
    ['/missing', 'status 404'],
  ])('%s is refused and leaves nothing', async (path, message) => {
    const before = site.stored();
    await expect(call('upload', { url: listed.url + path })).rejects.toThrow(message);
    expect(site.stored()).toEqual(before);
  });
});
