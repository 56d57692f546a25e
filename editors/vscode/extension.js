// @ts-check
const vscode = require('vscode');

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  const createDebugAdapterDescriptor = () =>
    new vscode.DebugAdapterExecutable(vscode.workspace.getConfiguration('reel').get('path', 'reel'), ['dap']);
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory('reel', { createDebugAdapterDescriptor }));
};
