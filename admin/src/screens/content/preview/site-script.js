// This runs inside the previewed site. It turns source maps into attributes, and reports a click on any of them.
(() => {
  if (window.mortisePreview) return;
  window.mortisePreview = true;
  const SOURCE = 'data-strapi-source';
  const DIGITS = '\u200b\u200c\u200d\ufeff';
  const ENCODED = /\u200b{4}(?:[\u200b-\u200d\ufeff]{4})+/g;

  function decode(encoded) {
    const digits = encoded.replace(/[^]/g, (digit) => DIGITS.indexOf(digit));
    const json = digits.replace(/.{4}/g, (byte) => String.fromCharCode(parseInt(byte, 4))).split('\0')[1];
    try {
      return JSON.parse(json).strapiSource;
    } catch {
      // A site that shortens a text may cut its source map.
      return undefined;
    }
  }

  /** The characters are removed, since they would break an address. */
  function mark(node, element) {
    const [encoded] = node.nodeValue.match(ENCODED) ?? [];
    if (!encoded || !element || element.matches('script, style')) return;
    const source = decode(encoded);
    node.nodeValue = node.nodeValue.replace(ENCODED, '');
    if (source) element.setAttribute(SOURCE, source);
  }

  function scan(node) {
    if (node.nodeType === Node.TEXT_NODE) mark(node, node.parentElement);
    for (const attribute of node.attributes ?? []) mark(attribute, node);
    for (const child of node.childNodes) scan(child);
  }

  if (!window.STRAPI_DISABLE_STEGA_DECODING) {
    scan(document.body);
    new MutationObserver((changes) => {
      for (const { type, target, addedNodes, attributeName } of changes) {
        if (type === 'attributes' && target.hasAttribute(attributeName))
          mark(target.getAttributeNode(attributeName), target);
        for (const node of type === 'characterData' ? [target] : addedNodes) scan(node);
      }
    }).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
  }

  const colour = window.STRAPI_HIGHLIGHT_HOVER_COLOR ?? '#278670';
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`[${SOURCE}]:hover { outline: 2px solid ${colour}; outline-offset: 2px; cursor: pointer }`);
  document.adoptedStyleSheets.push(sheet);

  document.addEventListener('click', ({ target }) => {
    // Links and buttons go on working, so that the site can be browsed.
    const source = !target.closest('a[href], button') && target.closest(`[${SOURCE}]`)?.getAttribute(SOURCE);
    if (source) parent.postMessage({ type: 'strapiFieldFocusIntent', payload: { source } }, 'PANEL_ORIGIN');
  });
})();
