// Two kinds of metadata stay, because the image would look different without them.

/** Builds EXIF data with only the orientation: a big-endian TIFF header, and one directory with one entry. */
export function orientationExif(orientation: number): Buffer {
  const exif = Buffer.from('4d4d002a00000008 0001 011200030000000100000000 00000000'.replaceAll(' ', ''), 'hex');
  exif.writeUInt16BE(orientation, 18);
  return exif;
}

const GAIN_MAP_NAMESPACE = /hdr-gain-map|HDRGainMap/;
const HARMLESS_NAMESPACE = /hdr-gain-map|HDRGainMap|pixeldatainfo|photos\/1\.0\/container|rdf-syntax-ns|adobe:ns:meta/;

/** Tests whether this XMP data only says how to show an HDR photo. */
export function isGainMapXmp(xmp: string): boolean {
  const namespaces = xmp.match(/xmlns[:\w.-]{0,100}\s{0,9}=\s{0,9}["'][^"']{0,200}/g) ?? [];
  return (
    GAIN_MAP_NAMESPACE.test(xmp) && namespaces.length > 0 && namespaces.every((one) => HARMLESS_NAMESPACE.test(one))
  );
}
