import { API, ModuleKind, SymbolFlags } from 'typescript/sync';
import { addMember, type Surface } from './surface.ts';

/** How many members, arguments and results are followed from an export. */
const MAX_DEPTH = 3;
/** The admin methods take and return the API's fields, which are recorded with their routes. */
const ADMIN_METHOD = /[ .]admin\.\w+$/i;

interface EntryPoint {
  readonly name: string;
  /** Its declarations. */
  readonly file: string;
  /** What it exports at run time. */
  readonly values: readonly string[];
}

/**
 * Follows each export through its members, arguments (`f(1)`) and results (`f()`). Only the names of exports and members
 * count, so the files and the names of types that are not exported may change.
 */
export function addTypes(surface: Surface, build: string, entryPoints: readonly EntryPoint[]) {
  const api = new API({ cwd: build });
  try {
    const options = { strict: true, module: ModuleKind.NodeNext, types: ['node'], skipLibCheck: true };
    const files = entryPoints.map(({ file }) => file);
    const { checker } = api.createProgram(files, options).getProject();
    const addType = typeWalker(surface, checker, build);
    for (const { name, file, values } of entryPoints) {
      for (const exported of checker.getExportsOfModule(checker.getSymbolOfSourceFile(file))) {
        const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
        // The conditions of one entry point export the same things, so they share their members.
        const place = `${name.replace(/\[.*/, '')} ${exported.name}`;
        if (symbol.flags & SymbolFlags.Type) {
          addMember(surface, `exports of ${name}`, `type:${exported.name}`);
          addType(place, checker.getDeclaredTypeOfSymbol(symbol), /(Options|Props)$/.test(exported.name), 0);
        }
        if (values.includes(exported.name)) {
          addMember(surface, `exports of ${name}`, exported.name);
          addType(
            symbol.flags & SymbolFlags.Class ? `${place} class` : place,
            checker.getTypeOfSymbol(symbol),
            false,
            0,
          );
        }
      }
    }
  } finally {
    api.close();
  }
}

function typeWalker(surface: Surface, checker, build: string) {
  const isOwn = (symbol) => symbol?.declarations.some(({ path }) => path.toLowerCase().startsWith(build.toLowerCase()));

  /** The alternatives of a type, with the likes of `Promise` and `Array` opened. */
  function formsOf(type) {
    if (type.isUnionType()) return type.getTypes().flatMap(formsOf);
    // A generic type offers what its constraint does.
    const constraint = (type.isConditionalType() || type.isTypeParameter()) && checker.getBaseConstraintOfType(type);
    if (constraint) return formsOf(constraint);
    const isContainer = type.isTypeReference() && !isOwn(type.getSymbol());
    return isContainer ? checker.getTypeArguments(type).slice(0, 1).flatMap(formsOf) : [type];
  }

  /** `isInput` says that callers make values of this type, so that a new required member would break them. */
  function addType(place: string, type, isInput: boolean, depth: number) {
    if (depth > MAX_DEPTH || ADMIN_METHOD.test(place)) return;
    const forms = formsOf(type);
    const objects = forms.filter((form) => form.isObjectType() || form.isIntersectionType());
    for (const form of forms) if (form.isStringLiteralType()) addMember(surface, place, `=${form.value}`);
    for (const form of objects) {
      // An instance comes from its constructor, so a new member asks nothing of callers.
      const isMade = isInput && !(form.getSymbol()?.flags & SymbolFlags.Class);
      for (const member of form.getProperties().filter(isOwn)) {
        // Private members, internal ones and symbols.
        if (/^[#_]/.test(member.name)) continue;
        const required = isMade && objects.length === 1 && !(member.flags & SymbolFlags.Optional);
        addMember(surface, place, member.name, required);
        addType(`${place}.${member.name}`, checker.getTypeOfSymbol(member), isInput, depth + 1);
      }
      for (const signature of [...form.getCallSignatures(), ...form.getConstructSignatures()]) {
        addMember(surface, place, '()');
        for (const [index, parameter] of signature.getParameters().entries()) {
          const declaration = parameter.valueDeclaration?.resolve();
          const required = !isInput && !declaration?.questionToken && !declaration?.dotDotDotToken;
          addMember(surface, place, `(${index + 1})`, required);
          addType(`${place}(${index + 1})`, checker.getTypeOfSymbol(parameter), !isInput, depth + 1);
        }
        if (!signature.isConstruct) addType(`${place}()`, signature.getReturnType(), isInput, depth + 1);
      }
    }
  }
  return addType;
}
